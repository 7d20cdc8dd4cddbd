#include "analysis/gpu/fair_sample.h"

#include <algorithm>

#include "base/sort_runs.h"

namespace stoker::analysis {
namespace {

FairSample sampled_parts(const AnalysedRank& analysed) {
  FairSample sample;
  for (const Step& step : analysed.steps().all) {
    if (!is_sampled(analysed.rank(), step)) continue;
    sample.parts.append(step.time);
    ++sample.steps;
  }
  for (const DetailWindow& window : analysed.rank().windows) {
    if (window.typical && sample.steps == 0)
      sample.parts.append(window.time.within(analysed.window()));
  }
  return sample;
}

}  // namespace

bool is_sampled(const Rank& rank, const Step& step) {
  if (rank.windows.empty()) return step.steady;
  const DetailWindow* const window = rank.window_holding(step.time);
  const bool evaluates = step.duration < step.time.length();
  return step.steady && !evaluates && window != nullptr && window->typical;
}

FairSample fair_sample(const AnalysedRank& analysed, const GpuTimeline& timeline) {
  const Rank& rank = analysed.rank();
  if (rank.windows.empty() && (rank.compilations.empty() || analysed.steps().all.empty())) {
    Interval window = analysed.work_of(timeline, analysed.window());
    if (const IntervalSet steady = analysed.steps().steady_time();
        !steady.empty() && analysed.steps().warm_up_count() > 0) {
      window = Interval{steady.hull().begin, window.end}.within(window);
    }
    return {timeline.ledger(window)};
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

  FairSample sample = sampled_parts(analysed);
  for (const Interval part : sample.parts.intervals()) {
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
    sample.ledger += timeline.ledger({begin, std::max(end[-1].all_done, std::min(part.end, next))});
  }
  return sample;
}

std::vector<Duration> lengths_with_gpu(const AnalysedRank& analysed) {
  const Rank& rank = analysed.rank();
  const std::vector<Step>& steps = analysed.steps().all;
  if (!rank.has_cpu_time || rank.gpus.empty() || analysed.steps().timed_on_gpu) return {};
  std::vector<Instant> done(steps.size(), kAllTime.begin);
  for (const Gpu& gpu : rank.gpus) {
    for (const GpuOp& op : gpu.ops) {
      if (const auto step = analysed.steps().index_at(analysed.issued_at(op)))
        done[*step] = std::max(done[*step], op.time.end);
    }
  }
  std::vector<Duration> lengths;
  for (std::size_t i = 1; i < steps.size(); ++i) {
    if (done[i - 1] == kAllTime.begin || !is_sampled(rank, steps[i])) continue;
    const Duration evaluation = steps[i].time.length() - steps[i].duration;
    const Duration length =
        std::max(done[i], steps[i].time.end) - std::max(done[i - 1], steps[i].time.begin);
    lengths.push_back(std::max(length - evaluation, Duration{}));
  }
  return lengths;
}

}  // namespace stoker::analysis
