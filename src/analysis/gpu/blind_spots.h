#pragma once

#include <cstddef>
#include <vector>

#include "base/interval_set.h"
#include "model/rank.h"

namespace stoker::analysis {

/// Finds when a GPU may have worked without the input showing it. Such time is never idle.
class BlindSpots {
 public:
  explicit BlindSpots(const Rank& rank);

  /// Launches that left no work, though later launches did or none did.
  [[nodiscard]] std::size_t launches_without_work() const { return launches_without_work_; }

  /// So much is missing that no gap, and no total of GPU time, can be trusted.
  [[nodiscard]] bool most_work_is_lost() const { return most_work_is_lost_; }

  /// The part of `gaps`, in which nothing is seen to run on `gpu`, that cannot be trusted.
  [[nodiscard]] IntervalSet within(const Gpu& gpu, const IntervalSet& gaps) const;

 private:
  void find_launches_without_work();
  void add_untimed(const Gpu& gpu, std::vector<Interval>& spots) const;
  void add_between_windows(const Gpu& gpu, std::vector<Interval>& spots) const;
  void add_holes_of_cut_file(const Gpu& gpu, const IntervalSet& gaps,
                             std::vector<Interval>& spots) const;

  const Rank* rank_;
  std::size_t launches_without_work_ = 0;
  bool most_work_is_lost_ = false;
  std::vector<Interval> after_lost_launches_;
};

}  // namespace stoker::analysis
