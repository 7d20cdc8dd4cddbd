#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>

#include "wire/gpu_records.h"

namespace stoker::recorder {

/// Decides when the GPU is traced: from the start through the first steps, then for a few steps at
/// ever greater distances, and at some epochs' starts and checkpoints. Step numbers decide, so
/// ranks agree. A program without steps gets its windows by the clock.
class WindowPlan {
 public:
  static constexpr std::uint64_t kFirstSteps = 20;
  static constexpr std::uint64_t kFirstScheduledStep = 100;
  /// Analysis uses all but the first, which the GPU is still entering.
  static constexpr std::uint64_t kScheduledSteps = 9;
  static constexpr std::uint64_t kOccasionalSteps = 3;
  static constexpr std::uint64_t kRecordsOfWindow = 1'000'000;
  static constexpr std::uint64_t kRecordsOfTimedWindow = 200'000;

  /// Opens the first window. From now on `changed` is called, on any thread, when `wanted` has.
  void start(std::int64_t at_ns, std::function<void()> changed);
  [[nodiscard]] wire::Occasion wanted() const { return wanted_.load(); }

  /// Takes a lock only at a window's edge.
  void on_step(std::uint64_t step, std::int64_t at_ns) {
    step_.store(step, std::memory_order_relaxed);
    if (step == 1 || step >= next_edge_.load(std::memory_order_relaxed)) at_edge(step, at_ns);
  }
  void on_epoch(std::uint32_t loader, std::int64_t at_ns);
  void on_checkpoint(std::int64_t at_ns);
  void on_records(std::size_t count, std::int64_t at_ns);
  void on_time(std::int64_t at_ns);

 private:
  void at_edge(std::uint64_t step, std::int64_t at_ns);
  void on_occasion(wire::Occasion occasion, std::uint64_t& count, std::int64_t at_ns);
  void open(wire::Occasion occasion, std::uint64_t steps, std::int64_t at_ns);
  void close(std::int64_t at_ns);
  void set_next_edge();

  std::atomic<std::uint64_t> step_{0};
  std::atomic<std::uint64_t> next_edge_{kFirstScheduledStep};
  std::atomic<wire::Occasion> wanted_{wire::Occasion::kNone};

  std::mutex mutex_;  // Guards the rest.
  std::function<void()> changed_;
  std::uint64_t last_step_ = 0;  // Of the open window.
  std::uint64_t next_scheduled_ = kFirstScheduledStep;
  std::array<std::uint64_t, 8> epochs_{};  // By loader.
  std::uint64_t checkpoints_ = 0;
  std::uint64_t records_ = 0;
  std::uint64_t records_at_close_ = 0;
  std::int64_t started_ns_ = 0;
  std::int64_t opened_ns_ = 0;
  std::int64_t next_timed_ns_ = 0;
};

}  // namespace stoker::recorder
