#include "inject/recorder/recorder.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <thread>

#include "inject/recorder/warning.h"

namespace stoker::recorder {

std::atomic<Recorder*> open_recorder{nullptr};

namespace {

enum class State : std::uint8_t { kUnopened, kOpening, kOpened, kClosed };

// No mutex, which a fork could copy while it is held.
std::atomic<State> state{State::kUnopened};
std::atomic<bool> forked{false};
thread_local std::uint32_t own_thread_id = 0;

// The child has the parent's buffers, perhaps a held lock, and none of our threads. It touches
// none.
void forget_in_child() {
  open_recorder.store(nullptr);
  state.store(State::kUnopened);
  forked.store(true);
  own_thread_id = 0;
}

/// As the variables stood when the library was loaded, before a job can have cleared them.
struct Settings {
  const char* folder = copy_of(wire::kFolderVariable);
  wire::Detail detail = wire::detail_named(copy_of(wire::kDetailVariable));
  bool survives_fork = pthread_atfork(nullptr, nullptr, forget_in_child) == 0;

  static const char* copy_of(const char* name) noexcept {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): there is no other way.
    value = value == nullptr ? nullptr : strdup(value);
    return value == nullptr ? "" : value;
  }
} const settings;  // NOLINT(*-throwing-static-initialization): nothing in it throws.

/// As launchers give it. The hooks correct it once there is a process group.
void describe_rank(Recorder& recorder) {
  for (const char* name : {"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other way.
    if (const char* const rank = std::getenv(name)) return recorder.describe("rank", rank);
  }
}

}  // namespace

Recorder* open() noexcept {
  if (Recorder* const recorder = current()) return recorder;
  if (*settings.folder == '\0' || !settings.survives_fork) return nullptr;
  if (State unopened = State::kUnopened; state.compare_exchange_strong(unopened, State::kOpening)) {
    try {
      auto* const recorder = new Recorder{settings.folder, settings.detail};
      describe_rank(*recorder);
      open_recorder.store(recorder);
      static_cast<void>(std::atexit(close));  // If that fails, the file has no end, and says so.
      state.store(State::kOpened);
    } catch (const std::exception& error) {
      state.store(State::kClosed);
      fail(error.what());
    }
  }
  while (state.load() == State::kOpening) std::this_thread::yield();
  return current();
}

Recorder* open_unless_forked() noexcept {
  Recorder* const recorder = current();
  return recorder != nullptr || forked.load(std::memory_order_relaxed) ? recorder : open();
}

void close() noexcept {
  state.store(State::kClosed);
  Recorder* const recorder = open_recorder.exchange(nullptr);
  if (recorder == nullptr) return;
  try {
    if (const auto deliver = recorder->before_close.load()) deliver();
    recorder->metrics.finish();
    recorder->writer.close();
  } catch (const std::exception&) {
    return;  // Out of memory. The file's missing end tells the reader.
  }
}

void fail(std::string_view reason) noexcept {
  close();
  try {
    warn_of_failure(settings.folder, reason);
  } catch (const std::exception&) {
    return;
  }
}

std::uint32_t thread_id() {
  std::uint32_t& id = own_thread_id;
  if (id == 0) id = static_cast<std::uint32_t>(syscall(SYS_gettid));
  return id;
}

}  // namespace stoker::recorder
