#pragma once

#include <deque>
#include <functional>
#include <map>

#include "support/trace.h"

namespace stoker::testing {

/// Writes the trace of a job that does one thing after another. Its GPU starts work the moment it
/// is launched and its stream is free, and 1,024 launches fill a queue.
class GpuJob {
 public:
  /// An operator takes the host for `host`, and ends by launching the kernel.
  GpuJob& launch(std::string_view kernel, Duration length, Duration host = 10us,
                 std::string_view args = "");
  GpuJob& launches(int count, std::string_view kernel, Duration length, Duration host = 10us);
  /// Inside an operator with these arguments.
  GpuJob& in_operator(std::string_view name, std::string_view args,
                      const std::function<void()>& inside);
  GpuJob& in_range(std::string_view name, const std::function<void()>& inside);
  GpuJob& on_stream(int stream);
  GpuJob& wait_for_stream(int other);
  /// `.item()`, called from train.py's `read_loss`.
  GpuJob& sync();
  /// `.to(device)`, which blocks.
  GpuJob& upload(std::string_view memory, int bytes, Duration length);
  GpuJob& call(std::string_view name, Duration length);
  GpuJob& fetch(Duration length);
  GpuJob& code(std::string_view frame, Duration length);
  GpuJob& end_step();

  [[nodiscard]] replay::ReplayedRun analyse(const std::function<void(Rank&)>& amend = {}) const {
    return analyse_texts({trace.json()}, {}, {}, amend);
  }

  Trace trace;

 private:
  Duration host_{};
  Duration step_began_{};
  int stream_ = 7;
  std::map<int, Duration> free_;
  std::deque<Duration> queued_;
};

GpuJob repeat(int steps, const std::function<void(GpuJob&)>& step);

/// Steps that give half of their time to this kernel, and half to one of no known kind.
replay::ReplayedRun half_in(std::string_view kernel, std::string gpu = "NVIDIA A100-SXM4-40GB");

/// Gives the rank's first GPU a reading that holds throughout.
void add_reading(Rank& rank, std::string name, double value);

}  // namespace stoker::testing
