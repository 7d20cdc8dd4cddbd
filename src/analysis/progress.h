#pragma once

#include <cstddef>
#include <deque>
#include <optional>

#include "base/time.h"

namespace stoker::analysis {

struct Progress {
  std::size_t steps = 0;
  double steps_per_second = 0;  ///< This and the next two are of the last few seconds.
  double data_share = 0;
  std::optional<double> samples_per_second;
  Instant last_step;
  Duration data_wait{};  ///< In all, until then.
};

/// Follows a running process, by the recorder's count of steps, which analysis may later correct.
class ProgressMeter {
 public:
  void add_data_wait(Duration wait) { data_ += wait; }
  void add_samples(std::size_t count) { samples_ += count; }
  void add_steps(std::size_t count, Instant end);

  /// Nothing until steps have ended at two times.
  [[nodiscard]] std::optional<Progress> progress() const;

 private:
  struct Mark {
    Instant at;
    std::size_t steps;
    std::size_t samples;
    Duration data;
  };

  std::size_t steps_ = 0;
  std::size_t samples_ = 0;
  Duration data_{};
  std::deque<Mark> recent_;
};

}  // namespace stoker::analysis
