#include "analysis/summary.h"

#include <algorithm>

#include "analysis/gpu/whole_run.h"
#include "base/statistics.h"
#include "base/text.h"

namespace stoker::analysis {
namespace {

// Steps that take this much longer once the GPU's work is counted are timed with it.
constexpr double kRunsAheadFactor = 1.25;

StepSummary summarise_steps(const AnalysedRank& analysed) {
  const Steps& steps = analysed.steps();
  StepSummary summary{.source = steps.source,
                      .count = steps.count(),
                      .in_input = analysed.steps_in_input(),
                      .summed = steps.count() - steps.all.size(),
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
      summary.compiled_count += !steady.empty() && step.compiled ? 1 : 0;
      continue;
    }
    if (step.duration > summary.slowest_duration) {
      summary.slowest = step.number;
      summary.slowest_duration = step.duration;
    }
    steady.push_back(step.duration);
    steady_total += step.duration;
    steady_samples += step.samples.value_or(0);
  }
  std::map<Duration, std::size_t> lengths;
  for (const auto& [stretch, first_number] : steps.summed) {
    for (const auto& [length, count] : stretch->steps) lengths[length] += count;
    if (stretch->samples > 0) summary.samples = summary.samples.value_or(0) + stretch->samples;
    steady_total += stretch->time.length() - stretch->spent[PhaseKind::kEvaluation];
    steady_samples += stretch->samples;
  }
  if (steady.empty() && summary.summed == 0) return summary;

  if (analysed.rank().covers_start && !steps.all.empty() && steps.all.front().number == 0) {
    summary.began = steps.all.front().time.begin.time_since_epoch() + analysed.rank().clock_offset;
  }
  summary.slowest_share = share(summary.slowest_duration, steady_total);
  const std::size_t steady_count = steady.size() + summary.summed;
  summary.mean = mean(steady_total, steady_count);
  if (summary.summed > 0) {
    for (const Duration length : steady) ++lengths[length];
  }
  summary.median = summary.summed > 0 ? quantile_of_counts(lengths, 0.5) : median(steady);
  summary.p95 =
      summary.summed > 0 ? quantile_of_counts(lengths, 0.95) : quantile(std::move(steady), 0.95);
  if (std::vector<Duration> with_gpu = lengths_with_gpu(analysed);
      median(with_gpu) > scaled(*summary.median, kRunsAheadFactor)) {
    summary.timed_on_gpu = true;
    summary.median = median(with_gpu);
    summary.p95 = quantile(std::move(with_gpu), 0.95);
    // The host's last steps ended before their work had.
    summary.mean = std::max(*summary.mean, *summary.median);
    steady_total = std::max(steady_total, scaled(*summary.mean, static_cast<double>(steady_count)));
  }
  if (summary.samples && steady_total > Duration{}) {
    summary.samples_per_second = static_cast<double>(steady_samples) / seconds_of(steady_total);
  }
  return summary;
}

CompileSummary summarise_compiling(const AnalysedRank& analysed) {
  CompileSummary summary;
  std::map<SiteId, Duration> again;
  Instant until = kAllTime.begin;
  for (const Compilation& compilation : analysed.rank().compilations) {
    if (!analysed.window().contains(compilation.time.begin) || compilation.time.begin < until)
      continue;
    until = compilation.time.end;
    ++summary.count;
    summary.time += compilation.time.length();
    if (!compilation.again) continue;
    ++summary.recompiles;
    summary.recompile_time += compilation.time.length();
    again[compilation.site] += compilation.time.length();
  }
  const auto site = analysed.rank().sites.find(key_of_largest(again).value_or(0));
  if (site != analysed.rank().sites.end()) summary.recompile_site = site->second;
  return summary;
}

std::optional<WindowSummary> summarise_windows(const AnalysedRank& analysed) {
  const Rank& rank = analysed.rank();
  if (rank.windows.empty()) return std::nullopt;
  WindowSummary summary;
  for (const DetailWindow& window : rank.windows)
    summary.count += window.time.within(analysed.window()).empty() ? 0 : 1;
  for (const Step& step : analysed.steps().all)
    summary.steps += rank.window_holding(step.time) != nullptr ? 1 : 0;
  return summary;
}

/// Whether the windows stand for the run: its steps are all known, and nobody chose what to trace.
bool windows_are_fair(const AnalysedRank& analysed) {
  const Rank& rank = analysed.rank();
  return !rank.windows.empty() && rank.has_cpu_time && rank.setup.gpu_problem.empty() &&
         analysed.steps().source != StepSource::kKernelPattern &&
         std::ranges::none_of(rank.windows, &DetailWindow::requested);
}

GpuSummary summarise_gpu(const AnalysedRank& analysed, const GpuTimeline& timeline,
                         const RankSummary& host) {
  GpuSummary summary{.index = timeline.gpu->index, .name = timeline.gpu->name};
  summary.sensors =
      sensors_of(analysed.rank(), *timeline.gpu,
                 analysed.steps().all.empty() ? kAllTime : analysed.steps().steady_time().hull());
  if (timeline.gpu->ops.empty()) return summary;
  summary.ledger = timeline.ledger(analysed.work_of(timeline, analysed.window()));
  const FairSample sample = fair_sample(analysed, timeline);
  summary.steady = sample.steps > 0 && windows_are_fair(analysed)
                       ? estimate_whole_run(analysed, sample, host.stalls, host.hot_lines)
                       : sample.ledger;
  return summary;
}

void read_names(const Rank& rank, RankSummary& summary) {
  summary.is_pytorch = rank.setup.threads.has_value();
  for (NameId id = 0; id < rank.names.size(); ++id) {
    const std::string_view name = rank.names[id];
    summary.is_pytorch = summary.is_pytorch || name.starts_with("aten::") ||
                         contains_any(name.substr(0, 40), {"at::native", "_ZN2at6native"});
    if (name == "DataParallel.forward") summary.setup.data_parallel = true;
  }
}

void summarise_host(const AnalysedRank& analysed, Interval span, RankSummary& summary) {
  IntervalSet steady = analysed.steps().steady_time();
  if (steady.empty()) steady.append(span);
  summary.host_time = analysed.host().ledger(span);
  summary.steady_time = analysed.host().ledger(steady);
  summary.stalls = find_stalls(analysed, steady);
  summary.hot_lines = find_hot_lines(analysed, steady);
  summary.usage = usage_of(analysed.rank(), {steady.hull().begin, span.end});
  summary.process = process_usage_of(analysed.rank(), steady.hull());
}

}  // namespace

RankSummary summarise(const AnalysedRank& analysed) {
  const Rank& rank = analysed.rank();
  RankSummary summary{.rank = rank.rank,
                      .world_size = rank.world_size,
                      .host = rank.host,
                      .file = rank.file,
                      .clock_shift = rank.clock_shift,
                      .setup = rank.setup,
                      .has_cpu_time = rank.has_cpu_time,
                      .launches_without_work = analysed.launches_without_work(),
                      .steps = summarise_steps(analysed),
                      .compile = summarise_compiling(analysed),
                      .windows = summarise_windows(analysed)};
  read_names(rank, summary);
  for (const GpuTimeline& timeline : analysed.gpus()) {
    for (const auto* ops : {&timeline.gpu->ops, &timeline.gpu->untimed}) {
      for (const GpuOp& op : *ops) summary.counts[op.kind] += analysed.wants(op) ? 1 : 0;
    }
    summary.untimed += timeline.gpu->untimed.size();
  }

  std::optional<Interval> span = analysed.steps().span();
  if (!span && analysed.window() == kAllTime) span = analysed.extent();
  if (span && rank.training_thread) summarise_host(analysed, *span, summary);
  for (const GpuTimeline& timeline : analysed.gpus())
    summary.gpus.push_back(summarise_gpu(analysed, timeline, summary));
  return summary;
}

}  // namespace stoker::analysis
