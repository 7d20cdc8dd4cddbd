#include "inject/recorder/interface.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cwchar>
#include <utility>

#include "base/enum_map.h"
#include "inject/recorder/clock.h"
#include "inject/recorder/writer.h"

namespace {

using stoker::recorder::read_clock;
using stoker::recorder::Writer;
namespace wire = stoker::wire;

struct Edge {
  std::int64_t wall_ns = 0;  // Zero: the phase has not begun.
  std::int64_t cpu_ns = 0;
};

struct ThreadState {
  stoker::EnumMap<wire::PhaseType, Edge> begun;
  std::uint32_t id = 0;
  int gc_site = -1;
};

// A writer is never destroyed: other threads may still be using it while the process exits.
std::atomic<Writer*> writer{nullptr};
std::atomic<std::int64_t> last_gradient_ns{0};
thread_local ThreadState this_thread;

// The child has the parent's buffers, perhaps a held lock, and no writer thread. It touches none.
void forget_in_child() {
  writer.store(nullptr);
  this_thread = {};
}

template <typename MakeRecord>
void add_record(const MakeRecord& make) noexcept {
  try {
    if (Writer* const open = writer.load()) open->add(make());
  } catch (const std::exception&) {
    writer.store(nullptr);  // Out of memory. The file's missing end tells the reader.
  }
}

}  // namespace

void stoker_open(const char* folder) noexcept {
  static const int registered = pthread_atfork(nullptr, nullptr, forget_in_child);
  if (registered != 0 || writer.load() != nullptr) return;
  try {
    writer.store(new Writer{folder});
  } catch (const std::exception& error) {
    stoker_fail(folder, error.what());
  }
}

void stoker_close() noexcept {
  if (Writer* const open = writer.exchange(nullptr)) open->close();
}

void stoker_fail(const char* folder, const char* reason) noexcept {
  stoker_close();
  stoker::recorder::warn_once(folder, reason);
}

void stoker_begin(int type) noexcept {
  if (writer.load(std::memory_order_acquire) == nullptr) return;
  this_thread.begun[static_cast<wire::PhaseType>(type)] = {read_clock(CLOCK_MONOTONIC),
                                                           read_clock(CLOCK_THREAD_CPUTIME_ID)};
}

void stoker_end(int type, int flags, std::uint32_t subject, std::uint32_t site,
                std::uint64_t quantity) noexcept {
  Writer* const open = writer.load(std::memory_order_acquire);
  ThreadState& thread = this_thread;
  const auto phase_type = static_cast<wire::PhaseType>(type);
  const Edge begin = std::exchange(thread.begun[phase_type], {});
  if (open == nullptr || begin.wall_ns == 0) return;
  if (thread.id == 0) thread.id = static_cast<std::uint32_t>(syscall(SYS_gettid));

  const std::int64_t cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
  const std::int64_t now_ns = read_clock(CLOCK_MONOTONIC);
  if (phase_type == wire::PhaseType::kBackward) {
    if (const std::int64_t since = last_gradient_ns.exchange(0); since > begin.wall_ns) {
      open->add_phase({.type = wire::PhaseType::kCommunication,
                       .thread = thread.id,
                       .begin_ns = since,
                       .duration_ns = now_ns - since});
    }
  }
  open->add_phase({.type = phase_type,
                   .flags = static_cast<std::uint8_t>(flags),
                   .thread = thread.id,
                   .begin_ns = begin.wall_ns,
                   .duration_ns = now_ns - begin.wall_ns,
                   .cpu_ns = cpu_ns - begin.cpu_ns,
                   .subject = subject,
                   .site = site,
                   .quantity = quantity});
}

void stoker_last_gradient() noexcept { last_gradient_ns.store(read_clock(CLOCK_MONOTONIC)); }

void stoker_gc(const wchar_t* edge, void* /*info*/) noexcept {
  constexpr int kType = static_cast<int>(wire::PhaseType::kGc);
  const int site = this_thread.gc_site;
  if (std::wcscmp(edge, L"start") == 0) {
    stoker_begin(kType);
  } else if (site < 0) {
    stoker_end(kType, 0, 0, 0, 0);
  } else {
    stoker_end(kType, wire::kGcExplicit, 0, static_cast<std::uint32_t>(site), 0);
  }
}

void stoker_gc_site(int site) noexcept { this_thread.gc_site = site; }

void stoker_attribute(int scope, std::uint32_t id, const char* key, const char* value) noexcept {
  add_record([&] { return wire::Attribute{static_cast<wire::Scope>(scope), id, key, value}; });
}

std::int64_t stoker_process_cpu_ns(int pid) noexcept {
  clockid_t clock{};
  return clock_getcpuclockid(pid, &clock) == 0 ? read_clock(clock) : -1;
}

void stoker_worker_cpu(std::uint32_t loader, std::int64_t cpu_ns, std::int64_t wall_ns) noexcept {
  add_record([&] { return wire::WorkerCpu{loader, cpu_ns, wall_ns}; });
}
