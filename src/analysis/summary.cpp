#include "analysis/summary.h"

#include <algorithm>

#include "base/statistics.h"

namespace stoker::analysis {
namespace {

StepSummary summarise_steps(const AnalysedRank& analysed) {
  const Steps& steps = analysed.steps();
  StepSummary summary{.source = steps.source,
                      .count = steps.all.size(),
                      .in_input = analysed.steps_in_input(),
                      .markers = analysed.rank().step_markers.size(),
                      .warm_up_count = steps.warm_up_count(),
                      .timed_on_gpu = steps.timed_on_gpu};
  std::vector<Duration> steady;
  Duration steady_total{};
  std::int64_t steady_samples = 0;
  for (const Step& step : steps.all) {
    if (step.samples) summary.samples = summary.samples.value_or(0) + *step.samples;
    if (!step.steady) {
      if (steady.empty()) summary.warm_up += step.duration;
      continue;
    }
    if (step.duration > summary.slowest_duration) {
      summary.slowest = analysed.first_step() + static_cast<std::size_t>(&step - steps.all.data());
      summary.slowest_duration = step.duration;
    }
    steady.push_back(step.duration);
    steady_total += step.duration;
    steady_samples += step.samples.value_or(0);
  }
  if (steady.empty()) return summary;

  if (analysed.rank().covers_start && analysed.first_step() == 0) {
    summary.began = steps.all.front().time.begin.time_since_epoch() + analysed.rank().clock_offset;
  }
  summary.slowest_share = share(summary.slowest_duration, steady_total);
  summary.mean = mean(steady_total, steady.size());
  summary.median = median(steady);
  summary.p95 = quantile(std::move(steady), 0.95);
  if (summary.samples && steady_total > Duration{}) {
    summary.samples_per_second = static_cast<double>(steady_samples) / seconds_of(steady_total);
  }
  return summary;
}

std::optional<Interval> extent_of_training_thread(const Rank& rank) {
  if (!rank.training_thread) return std::nullopt;
  const Thread& thread = rank.threads[*rank.training_thread];
  std::optional<Interval> extent;
  const auto cover = [&](const auto& events) {
    for (const auto& event : events) extent = event.time.hull(extent.value_or(event.time));
  };
  cover(thread.phases);
  cover(thread.operators);
  cover(thread.annotations);
  cover(thread.calls);
  return extent;
}

GpuSummary summarise_gpu(const AnalysedRank& analysed, const GpuTimeline& timeline) {
  GpuSummary summary{.index = timeline.gpu->index, .name = timeline.gpu->name};
  if (timeline.gpu->ops.empty()) return summary;
  Interval window = analysed.work_of(timeline, analysed.window());
  summary.ledger = timeline.ledger(window);
  if (const auto steady = analysed.steps().steady_span();
      steady && analysed.steps().warm_up_count() > 0) {
    window = Interval{steady->begin, window.end}.within(window);
  }
  summary.steady = timeline.ledger(window);
  return summary;
}

}  // namespace

RankSummary summarise(const AnalysedRank& analysed) {
  const Rank& rank = analysed.rank();
  RankSummary summary{.rank = rank.rank,
                      .world_size = rank.world_size,
                      .host = rank.host,
                      .file = rank.file,
                      .setup = rank.setup,
                      .has_cpu_time = rank.has_cpu_time,
                      .launches_without_work = analysed.launches_without_work(),
                      .steps = summarise_steps(analysed)};
  for (const GpuTimeline& timeline : analysed.gpus()) {
    for (const auto* ops : {&timeline.gpu->ops, &timeline.gpu->untimed}) {
      for (const GpuOp& op : *ops) summary.counts[op.kind] += analysed.wants(op) ? 1 : 0;
    }
    summary.untimed += timeline.gpu->untimed.size();
    summary.gpus.push_back(summarise_gpu(analysed, timeline));
  }

  std::optional<Interval> span = analysed.steps().span();
  if (!span && analysed.window() == kAllTime) span = extent_of_training_thread(rank);
  if (!span || !rank.training_thread) return summary;
  const Interval steady = analysed.steps().steady_span().value_or(*span);
  summary.host_time = analysed.host().ledger(*span);
  summary.steady_time = analysed.host().ledger(steady);
  summary.stalls = find_stalls(analysed, steady);
  return summary;
}

}  // namespace stoker::analysis
