#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>

#include "model/phase.h"

namespace stoker::analysis {

struct Progress {
  std::size_t steps = 0;
  double steps_per_second = 0;  ///< This and the next are of the last few seconds.
  double data_share = 0;
};

/// Follows a running process in constant time a phase. It counts the steps of one optimizer,
/// which the full analysis may later correct.
class ProgressMeter {
 public:
  void add(const Phase& phase);

  /// Nothing until two steps have been seen.
  [[nodiscard]] std::optional<Progress> progress() const;

 private:
  struct Mark {
    Instant at;
    Duration data_so_far;
  };

  std::optional<std::uint32_t> pacer_;
  std::size_t others_since_pacer_ = 0;
  std::size_t steps_ = 0;
  Duration data_{};
  std::deque<Mark> recent_;
};

}  // namespace stoker::analysis
