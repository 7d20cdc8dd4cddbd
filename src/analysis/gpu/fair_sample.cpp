#include "analysis/gpu/fair_sample.h"

#include <algorithm>

#include "base/sort_runs.h"

namespace stoker::analysis {
namespace {

/// The host's time whose launches count.
IntervalSet sampled_parts(const AnalysedRank& analysed) {
  const Rank& rank = analysed.rank();
  IntervalSet steps;
  for (const Step& step : analysed.steps().all) {
    const DetailWindow* const window = rank.window_at(step.time.begin);
    const bool traced = window != nullptr && window->typical && window->time.contains(step.time);
    if (step.steady && (traced || rank.windows.empty())) steps.append(step.time);
  }
  if (!steps.empty()) return steps;
  IntervalSet windows;
  for (const DetailWindow& window : rank.windows) {
    if (window.typical) windows.append(window.time.within(analysed.window()));
  }
  return windows;
}

}  // namespace

GpuLedger steady_ledger(const AnalysedRank& analysed, const GpuTimeline& timeline) {
  const Rank& rank = analysed.rank();
  if (rank.windows.empty() && (rank.compilations.empty() || analysed.steps().all.empty())) {
    Interval window = analysed.work_of(timeline, analysed.window());
    if (const IntervalSet steady = analysed.steps().steady_time();
        !steady.empty() && analysed.steps().warm_up_count() > 0) {
      window = Interval{steady.hull().begin, window.end}.within(window);
    }
    return timeline.ledger(window);
  }

  struct Work {
    Instant issued;
    Instant begin;
    Instant all_done;  // This, and all that was issued before it.
  };
  std::vector<Work> work;
  work.reserve(timeline.gpu->ops.size());
  for (const GpuOp& op : timeline.gpu->ops)
    work.push_back({analysed.issued_at(op), op.time.begin, op.time.end});
  sort_runs(work, [](const Work& a, const Work& b) { return a.issued < b.issued; });
  for (std::size_t i = 1; i < work.size(); ++i)
    work[i].all_done = std::max(work[i].all_done, work[i - 1].all_done);

  GpuLedger sum;
  const IntervalSet parts = sampled_parts(analysed);
  for (const Interval part : parts.intervals()) {
    const auto first = std::ranges::lower_bound(work, part.begin, {}, &Work::issued);
    const auto end = std::ranges::lower_bound(work, part.end, {}, &Work::issued);
    if (first == end) continue;
    const bool follows_traced_work =
        first != work.begin() && rank.window_at(first[-1].issued) == rank.window_at(part.begin);
    // What a GPU waited for before the part began, such as compiling, is not the part's.
    const Instant begin =
        follows_traced_work ? std::max(first[-1].all_done, part.begin) : first->begin;
    const bool traced_work_follows =
        end != work.end() && rank.window_at(end->issued) == rank.window_at(part.begin);
    const Instant next = traced_work_follows ? end->begin : end[-1].all_done;
    sum += timeline.ledger({begin, std::max(end[-1].all_done, std::min(part.end, next))});
  }
  return sum;
}

}  // namespace stoker::analysis
