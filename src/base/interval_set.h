#pragma once

#include <span>
#include <vector>

#include "base/time.h"

namespace stoker {

/// Time covered at least once, so overlapping kernels count once.
class IntervalSet {
 public:
  IntervalSet() = default;

  /// Takes any order and drops empty intervals. Linear if they come sorted by their beginning.
  explicit IntervalSet(std::vector<Interval> intervals);

  /// Adds an interval that begins no earlier than any before it. A space of at most `bridge`
  /// between it and the set is filled in.
  void append(Interval interval, Duration bridge = {});

  [[nodiscard]] Duration total() const;
  /// Logarithmic, plus the number of intervals inside `bounds`.
  [[nodiscard]] Duration total_within(Interval bounds) const;
  [[nodiscard]] bool contains(Instant at) const {
    return total_within({at, at + Duration{1}}) > Duration{};
  }
  /// From its first instant to its last.
  [[nodiscard]] Interval hull() const {
    return empty() ? Interval{} : intervals_.front().hull(intervals_.back());
  }
  [[nodiscard]] bool empty() const { return intervals_.empty(); }
  [[nodiscard]] std::span<const Interval> intervals() const { return intervals_; }

  /// All three are linear in the two sets' sizes.
  [[nodiscard]] IntervalSet unite(const IntervalSet& other) const;
  [[nodiscard]] IntervalSet intersect(const IntervalSet& other) const;
  [[nodiscard]] IntervalSet subtract(const IntervalSet& other) const;

 private:
  std::vector<Interval> intervals_;  // Sorted; no two touch.
};

}  // namespace stoker
