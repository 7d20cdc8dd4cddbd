#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "inject/recorder/metrics.h"
#include "inject/recorder/names.h"
#include "inject/recorder/step_counter.h"
#include "inject/recorder/windows.h"
#include "inject/recorder/writer.h"
#include "wire/environment.h"

namespace stoker::recorder {

/// This process's part of the recording. It is never destroyed, since other threads may still be
/// using it while the process exits. A forked child starts without one.
struct Recorder {
  Recorder(std::string folder_path, wire::Detail wanted_detail)
      : folder(std::move(folder_path)),
        detail(wanted_detail),
        writer(folder, detail == wire::Detail::kAll) {}

  void describe(std::string key, std::string value) {
    writer.add(wire::Attribute{.key = std::move(key), .value = std::move(value)});
  }

  const std::string folder;
  const wire::Detail detail;
  Writer writer;
  Names names{writer};
  Metrics metrics{writer};
  StepCounter steps;
  WindowPlan windows;
  /// Called first on closing, by a source that still has records to deliver.
  std::atomic<void (*)()> before_close{nullptr};
};

extern std::atomic<Recorder*> open_recorder;

/// Null until it is opened, and after it is closed.
inline Recorder* current() { return open_recorder.load(std::memory_order_acquire); }

/// Opens it if need be, into the folder that `stoker run` named. Null outside `stoker run`, after a
/// failure and once closed.
Recorder* open() noexcept;
/// As `open`, but not in a forked child: a loader's workers get no files for their ranges.
Recorder* open_unless_forked() noexcept;
/// Also happens at exit.
void close() noexcept;
/// Warns, once for the whole recording, and records no more.
void fail(std::string_view reason) noexcept;

/// Runs `use` with the recorder if there is one, and lets no exception into the job.
template <typename Use>
void with(Recorder* recorder, const Use& use) noexcept {
  try {
    if (recorder != nullptr) use(*recorder);
  } catch (const std::exception& error) {
    fail(error.what());
  }
}

/// The kernel's id of the calling thread.
std::uint32_t thread_id();

}  // namespace stoker::recorder
