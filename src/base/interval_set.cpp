#include "base/interval_set.h"

#include <algorithm>
#include <iterator>

namespace stoker {

IntervalSet::IntervalSet(std::vector<Interval> intervals) {
  if (!std::ranges::is_sorted(intervals, {}, &Interval::begin)) {
    std::ranges::sort(intervals, {}, &Interval::begin);
  }
  for (const Interval interval : intervals) append(interval);
}

void IntervalSet::append(Interval interval, Duration bridge) {
  if (interval.empty()) return;
  if (!intervals_.empty() && interval.begin <= intervals_.back().end + bridge) {
    intervals_.back().end = std::max(intervals_.back().end, interval.end);
  } else {
    intervals_.push_back(interval);
  }
}

Duration IntervalSet::total() const { return total_within(kAllTime); }

Duration IntervalSet::total_within(Interval bounds) const {
  Duration sum{};
  for (auto it = std::ranges::upper_bound(intervals_, bounds.begin, {}, &Interval::end);
       it != intervals_.end() && it->begin < bounds.end; ++it) {
    sum += it->within(bounds).length();
  }
  return sum;
}

IntervalSet IntervalSet::unite(const IntervalSet& other) const {
  std::vector<Interval> both;
  both.reserve(intervals_.size() + other.intervals_.size());
  std::ranges::merge(intervals_, other.intervals_, std::back_inserter(both), {}, &Interval::begin,
                     &Interval::begin);
  return IntervalSet{std::move(both)};
}

IntervalSet IntervalSet::intersect(const IntervalSet& other) const {
  IntervalSet result;
  auto mine = intervals_.begin();
  auto theirs = other.intervals_.begin();
  while (mine != intervals_.end() && theirs != other.intervals_.end()) {
    result.append(mine->within(*theirs));
    ++(mine->end < theirs->end ? mine : theirs);
  }
  return result;
}

IntervalSet IntervalSet::subtract(const IntervalSet& other) const {
  IntervalSet result;
  auto cut = other.intervals_.begin();
  for (Interval rest : intervals_) {
    while (cut != other.intervals_.end() && cut->end <= rest.begin) ++cut;
    for (auto it = cut; it != other.intervals_.end() && it->begin < rest.end; ++it) {
      result.append({rest.begin, it->begin});
      rest.begin = it->end;
    }
    result.append(rest);
  }
  return result;
}

}  // namespace stoker
