#include "html/excerpt.h"

#include "timeline/rows.h"

namespace stoker::html {

IntervalSet excerpt(const Rank& rank, const std::vector<Interval>& wishes,
                    std::size_t most_events) {
  IntervalSet kept;
  std::size_t left = most_events;
  for (std::size_t i = 0; i < wishes.size(); ++i) {
    // Each leaves room for a part of those after it.
    const std::size_t allowed = i + 1 == wishes.size() ? left : left / 2;
    for (Interval wish = wishes[i]; !wish.empty();) {
      const IntervalSet added = IntervalSet{{wish}}.subtract(kept);
      std::size_t count = 0;
      for (const Interval part : added.intervals()) count += timeline::count_events(rank, part);
      if (count <= allowed) {
        kept = kept.unite(added);
        left -= count;
        break;
      }
      const Duration cut = (wish.length() / 8) + Duration{1};
      wish = {wish.begin + cut, wish.end - cut};
    }
  }
  return kept;
}

std::optional<Interval> time_of_steps(const analysis::AnalysedRank& analysed, std::size_t first,
                                      std::size_t count) {
  const std::vector<analysis::Step>& steps = analysed.steps().all;
  const auto begin = std::ranges::lower_bound(steps, first, {}, &analysis::Step::number);
  const auto end = std::ranges::lower_bound(steps, first + count, {}, &analysis::Step::number);
  if (begin == end) return std::nullopt;
  const Interval host = begin->time.hull(end[-1].time);
  Interval time = host;
  for (const analysis::GpuTimeline& gpu : analysed.gpus()) {
    if (const Interval work = analysed.work_of(gpu, host); !work.empty()) time = time.hull(work);
  }
  return time;
}

}  // namespace stoker::html
