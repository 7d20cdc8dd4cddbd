#include <bitset>

#include "base/interval_set.h"
#include "base/sort_runs.h"
#include "base/statistics.h"
#include "base/timeline.h"
#include "support/testing.h"

namespace stoker::testing {
namespace {

constexpr int kTicks = 64;
using Ticks = std::bitset<kTicks>;

std::vector<Interval> pick_intervals() {
  std::vector<Interval> intervals(pick(0, 8));
  for (Interval& interval : intervals) {
    const int begin = pick(0, kTicks);
    interval = {instant_at(begin), instant_at(pick(begin, kTicks))};
  }
  return intervals;
}

Ticks ticks_of(std::span<const Interval> intervals) {
  Ticks ticks;
  for (const Interval interval : intervals) {
    for (auto tick = nanoseconds_of(interval.begin); tick < nanoseconds_of(interval.end); ++tick)
      ticks.set(tick);
  }
  return ticks;
}

bool holds(const IntervalSet& set, const Ticks& ticks) {
  return ticks_of(set.intervals()) == ticks && set.total() == Duration{ticks.count()};
}

TEST_CASE("interval sets agree with sets of ticks") {
  check_property([] {
    const std::vector<Interval> left = pick_intervals();
    const std::vector<Interval> right = pick_intervals();
    const IntervalSet a{left};
    const IntervalSet b{right};
    return holds(a.unite(b), ticks_of(left) | ticks_of(right)) &&
           holds(a.intersect(b), ticks_of(left) & ticks_of(right)) &&
           holds(a.subtract(b), ticks_of(left) & ~ticks_of(right));
  });
}

TEST_CASE("a timeline gives each tick to the interval that began last") {
  check_property([] {
    std::vector<Interval> intervals = pick_intervals();
    std::ranges::sort(intervals, outer_first);
    std::vector<Timeline<std::size_t>::Segment> segments;
    for (std::size_t i = intervals.size(); i-- > 0;) segments.push_back({intervals[i], i});
    const auto timeline = Timeline<std::size_t>::innermost(segments);
    for (int tick = 0; tick < kTicks; ++tick) {
      std::optional<std::size_t> expected;
      for (std::size_t i = 0; i < intervals.size(); ++i) {
        if (intervals[i].contains(instant_at(tick))) expected = i;
      }
      if (timeline.at(instant_at(tick)) != expected) return false;
    }
    return true;
  });
}

TEST_CASE("sorting by runs is a stable sort") {
  check_property([] {
    std::vector<std::pair<int, int>> events(pick(0, 60));
    for (int i = 0; i < std::ssize(events); ++i) events[i] = {(i / pick(1, 9)) + pick(0, 3), i};
    std::vector<std::pair<int, int>> expected = events;
    std::ranges::sort(expected);
    sort_runs(events, [](const auto& a, const auto& b) { return a.first < b.first; });
    return events == expected;
  });
}

TEST_CASE("quantiles interpolate") {
  CHECK(median({4ms, 1ms, 3ms, 2ms}) == 2500us);
  CHECK(quantile({10ms, 0ms}, 0.75) == 7500us);
  CHECK(quantile({7ms}, 0.95) == 7ms);
  CHECK_FALSE(median({}));
}

}  // namespace
}  // namespace stoker::testing
