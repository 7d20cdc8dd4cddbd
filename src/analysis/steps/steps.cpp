#include "analysis/steps/steps.h"

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/steps/boundaries.h"
#include "analysis/steps/declared.h"
#include "analysis/steps/evaluation.h"
#include "analysis/steps/patterns.h"
#include "analysis/steps/samples.h"
#include "base/interval_set.h"
#include "base/statistics.h"

namespace stoker::analysis {
namespace {

// Markers are overruled when they hold this many optimizer steps each: `prof.step()` once an epoch.
constexpr std::size_t kUpdatesThatOverruleMarkers = 2;
// A leading step this much slower than the median is still warming up.
constexpr double kWarmUpFactor = 2;
// A final marker this much shorter than the median was cut off when the profiler stopped.
constexpr double kStubFactor = 0.05;

struct Found {
  StepSource source = StepSource::kNone;
  std::vector<Interval> times;
};

Found choose_boundaries(const Rank& rank, const std::vector<Phase>& training) {
  if (auto times = declared_steps(rank); !times.empty())
    return {StepSource::kDeclared, std::move(times)};
  std::vector<Interval> updates = steps_by_updates(training);
  std::vector<Interval> markers = without_overlap(rank.step_markers);
  if (!markers.empty() && updates.size() < kUpdatesThatOverruleMarkers * markers.size()) {
    return {StepSource::kMarkers, std::move(markers)};
  }
  if (!updates.empty()) return {StepSource::kOptimizer, std::move(updates)};

  // A trace may hold one backward or one fetch by chance; a recording holds them all.
  const std::size_t least = rank.covers_start ? 1 : 2;
  // Phases that were timed say more than ranges do, and those inferred from a trace say less.
  std::vector<Interval> ranges = steps_by_ranges(rank);
  if (!rank.has_cpu_time && ranges.size() >= least) return {StepSource::kRanges, std::move(ranges)};
  if (auto times = steps_by_backward(training); times.size() >= least) {
    return {StepSource::kBackward, std::move(times)};
  }
  if (auto times = steps_by_batches(training); times.size() >= least) {
    return {StepSource::kBatches, std::move(times)};
  }
  if (auto times = steps_by_forward(training); rank.covers_start && !times.empty()) {
    return {StepSource::kForward, std::move(times)};
  }
  if (ranges.size() >= least) return {StepSource::kRanges, std::move(ranges)};
  std::vector<Interval> times = steps_by_kernels(rank);
  std::erase_if(times, [&](Interval time) {
    return !rank.windows.empty() && rank.window_holding(time) == nullptr;
  });
  if (!times.empty()) return {StepSource::kKernelPattern, std::move(times)};
  return {};
}

/// The latest time up to which a file that stops early can be trusted to hold everything.
Instant horizon_of(const Rank& rank) {
  Instant latest = kAllTime.begin;
  for (const Gpu& gpu : rank.gpus) {
    for (const GpuOp& op : gpu.ops)
      latest = std::max(latest, op.launch ? rank.call(op.launch).time.end : op.time.end);
  }
  if (latest != kAllTime.begin || !rank.training_thread) return latest;
  const Thread& thread = rank.threads[*rank.training_thread];
  for (const Slice& slice : thread.operators) latest = std::max(latest, slice.time.end);
  for (const Phase& phase : thread.phases) latest = std::max(latest, phase.time.end);
  return latest;
}

/// Kineto writes its buffers in no order of time, so a step before the horizon can lack work too.
void drop_cut_steps(const Rank& rank, std::vector<Interval>& times) {
  constexpr double kWholeShare = 0.9;
  std::vector<Instant> launches;
  for (const Gpu& gpu : rank.gpus) {
    for (const GpuOp& op : gpu.ops) {
      if (op.launch) launches.push_back(rank.call(op.launch).time.begin);
    }
  }
  std::ranges::sort(launches);
  const auto work_of = [&](Interval time) {
    return static_cast<double>(std::ranges::lower_bound(launches, time.end) -
                               std::ranges::lower_bound(launches, time.begin));
  };
  double most = 0;
  for (const Interval time : times) most = std::max(most, work_of(time));

  // The best step may lack a part too: then a quarter of a long forward or backward launches
  // nothing.
  constexpr Duration kLongPhase = std::chrono::milliseconds{10};
  IntervalSet silent;
  for (const Phase& phase : rank.phases()) {
    const bool runs_model = phase.kind == PhaseKind::kForward || phase.kind == PhaseKind::kBackward;
    if (launches.empty() || !runs_model || phase.time.length() < kLongPhase) continue;
    const Duration quarter = phase.time.length() / 4;
    for (Instant at = phase.time.begin; at + quarter <= phase.time.end; at += quarter) {
      if (work_of({at, at + quarter}) == 0) silent.append(phase.time);
    }
  }
  const Instant horizon = horizon_of(rank);
  std::erase_if(times, [&](Interval time) {
    return time.end > horizon || work_of(time) < kWholeShare * most ||
           silent.total_within(time) > Duration{};
  });
}

/// A host that runs ahead finishes its steps sooner than the GPU does, and its times mislead. Then
/// each step lasts from the end of the GPU's work for the step before to the end of its own.
void time_on_gpu_if_behind(const Rank& rank, Steps& steps) {
  std::vector<std::optional<Interval>> work(steps.all.size());
  Instant earlier_work_done = kAllTime.begin;
  for (const Gpu& gpu : rank.gpus) {
    std::set<std::int32_t> begun;  // Streams that have come to the work of known launches.
    for (const GpuOp& op : gpu.ops) {
      if (!op.launch && !begun.contains(op.stream))
        earlier_work_done = std::max(earlier_work_done, op.time.end);
      if (!op.launch) continue;
      begun.insert(op.stream);
      if (const auto step = steps.index_at(rank.call(op.launch).time.begin)) {
        work[*step] = op.time.hull(work[*step].value_or(op.time));
      }
    }
  }
  std::erase(work, std::nullopt);
  if (work.size() != steps.all.size() || work.empty()) return;

  const Interval first = work.front().value();
  const Interval host = steps.span().value();
  const Duration on_gpu = work.back().value().end - first.begin;
  if (on_gpu - host.length() < mean(host.length(), 4 * work.size())) return;
  steps.timed_on_gpu = true;
  Instant done = first.contains(earlier_work_done) ? earlier_work_done : first.begin;
  for (std::size_t i = 0; i < work.size(); ++i) {
    const Instant end = std::max(done, work[i].value().end);
    steps.all[i].duration = end - std::exchange(done, end);
  }
}

Duration median_duration(std::span<const Step> steps) {
  std::vector<Duration> durations;
  for (const Step& step : steps) durations.push_back(step.duration);
  return median(std::move(durations)).value_or(Duration{});
}

void mark_unsteady(const Rank& rank, Steps& steps) {
  std::span<Step> rest = steps.all;
  if (rest.size() < 2) return;
  if (steps.source == StepSource::kMarkers &&
      rest.back().duration < scaled(median_duration(rest.first(rest.size() - 1)), kStubFactor)) {
    rest.back().steady = false;
    rest = rest.first(rest.size() - 1);
  }
  // Markers begin after the profiler's own warm-up, and a slow step among them is real.
  const double factor = steps.source == StepSource::kMarkers ? 2 * kWarmUpFactor : kWarmUpFactor;
  const Duration slow = scaled(median_duration(rest.subspan(1)), factor);
  const std::size_t most =
      std::max<std::size_t>(std::min<std::size_t>(rest.size() - 1, 1), rest.size() / 5);
  for (std::size_t i = 0; i < most; ++i) {
    if (rest[i].duration <= slow && (i > 0 || !rank.covers_start)) break;
    rest[i].steady = false;
  }
}

void set_compiling_apart(const Rank& rank, Steps& steps) {
  for (const Compilation& compilation : rank.compilations) {
    if (const auto index = steps.index_at(compilation.time.begin))
      steps.all[*index].compiled = true;
  }
  if (std::ranges::none_of(steps.all, [](const Step& s) { return s.steady && !s.compiled; }))
    return;
  for (Step& step : steps.all) step.steady = step.steady && !step.compiled;
}

/// A step that borders on summed ones seems to hold them, since their ends are not there to find.
void cut_summed_out(const Rank& rank, std::vector<Interval>& times) {
  for (Interval& time : times) {
    const auto first = std::ranges::partition_point(
        rank.stretches, [&](const Stretch& s) { return s.time.end <= time.begin; });
    const auto end = std::ranges::partition_point(
        rank.stretches, [&](const Stretch& s) { return s.time.begin < time.end; });
    if (first >= end) continue;
    const Interval before = time.within({time.begin, first->time.begin});
    const Interval after = time.within({std::min(end[-1].time.end, time.end), time.end});
    time = before.length() > after.length() ? before : after;
  }
}

void number_steps(const Rank& rank, Steps& steps) {
  std::size_t number = 0;
  auto step = steps.all.begin();
  for (const Stretch& stretch : rank.stretches) {
    for (; step != steps.all.end() && step->time.begin < stretch.time.begin; ++step)
      step->number = number++;
    steps.summed.push_back({&stretch, number});
    number += stretch.step_count();
  }
  for (; step != steps.all.end(); ++step) step->number = number++;
}

}  // namespace

std::optional<Interval> Steps::span() const {
  std::optional<Interval> span;
  if (!all.empty()) span = all.front().time.hull(all.back().time);
  for (const Summed& some : summed)
    span = some.stretch->time.hull(span.value_or(some.stretch->time));
  return span;
}

IntervalSet Steps::steady_time() const {
  std::optional<Interval> span;
  IntervalSet compiling;
  for (const Step& step : all) {
    if (step.steady) span = step.time.hull(span.value_or(step.time));
    if (step.compiled && !step.steady) compiling.append(step.time);
  }
  for (const Summed& some : summed)
    span = some.stretch->time.hull(span.value_or(some.stretch->time));
  return span ? IntervalSet{std::vector{*span}}.subtract(compiling) : IntervalSet{};
}

std::size_t Steps::count() const {
  std::size_t count = all.size();
  for (const Summed& some : summed) count += some.stretch->step_count();
  return count;
}

std::size_t Steps::warm_up_count() const {
  return static_cast<std::size_t>(std::ranges::find_if(all, &Step::steady) - all.begin());
}

std::optional<std::size_t> Steps::index_at(Instant at) const {
  const auto step =
      std::ranges::partition_point(all, [&](const Step& s) { return s.time.end <= at; });
  if (step == all.end() || !step->time.contains(at)) return std::nullopt;
  return static_cast<std::size_t>(step - all.begin());
}

Steps find_steps(const Rank& rank, const std::vector<bool>& evaluation) {
  const std::vector<Phase>& phases = rank.phases();
  // By their ends, because an optimizer's step can hold the forward and backward that it is for.
  std::vector<Phase> training;
  for (std::size_t i = 0; i < phases.size(); ++i) {
    if (!evaluation[i]) training.push_back(phases[i]);
  }
  std::ranges::stable_sort(training, {}, [](const Phase& phase) { return phase.time.end; });

  Found found = choose_boundaries(rank, training);
  if (rank.damage.cut_short) drop_cut_steps(rank, found.times);
  if (found.times.empty()) return {};
  cut_summed_out(rank, found.times);

  Steps steps{.source = found.source};
  const IntervalSet evaluating{evaluation_stretches(phases, evaluation)};
  for (const Interval time : found.times) {
    steps.all.push_back({.time = time, .duration = time.length() - evaluating.total_within(time)});
  }
  count_samples(training, steps.all);
  take_declared_samples(rank, steps.all);
  number_steps(rank, steps);
  time_on_gpu_if_behind(rank, steps);
  mark_unsteady(rank, steps);
  set_compiling_apart(rank, steps);
  return steps;
}

}  // namespace stoker::analysis
