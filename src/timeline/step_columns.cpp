#include "timeline/step_columns.h"

#include <algorithm>

namespace stoker::timeline {
namespace {

constexpr double kSlowFactor = 1.3;

StepColumn column_over(const analysis::AnalysedRank& analysed, Interval time) {
  StepColumn column{.time = time};
  const analysis::HostLedger host = analysed.host().ledger(time);
  for (const PhaseKind kind : kEvery<PhaseKind>)
    column.phases[kind] = host.time[kind].value_or(Duration{});
  column.waiting = column.phases[PhaseKind::kCommunication];
  for (const analysis::GpuTimeline& gpu : analysed.gpus()) {
    const analysis::GpuLedger ledger = gpu.ledger(time);
    column.gpu_seen += ledger.span - ledger.unobserved;
    column.gpu_busy += ledger.compute;
    column.waiting = std::max(column.waiting, ledger.communication);
  }
  return column;
}

void absorb(StepColumn& sum, const StepColumn& more) {
  sum.count += more.count;
  sum.time.end = more.time.end;
  sum.duration += more.duration;
  for (const PhaseKind kind : kEvery<PhaseKind>) sum.phases[kind] += more.phases[kind];
  sum.waiting += more.waiting;
  sum.gpu_busy += more.gpu_busy;
  sum.gpu_seen += more.gpu_seen;
}

/// Slowest first.
std::vector<const analysis::Step*> steady_by_length(const analysis::AnalysedRank& analysed) {
  std::vector<const analysis::Step*> steps;
  for (const analysis::Step& step : analysed.steps().all) {
    if (step.steady) steps.push_back(&step);
  }
  std::ranges::stable_sort(steps, std::greater{}, &analysis::Step::duration);
  return steps;
}

}  // namespace

std::vector<StepColumn> step_columns(const analysis::AnalysedRank& analysed, std::size_t most) {
  const analysis::Steps& steps = analysed.steps();
  const std::size_t stride = (steps.count() + most - 1) / most;
  std::vector<StepColumn> columns;
  const auto add = [&](Interval time, std::size_t first, std::size_t count, Duration duration,
                       bool steady) {
    StepColumn next = column_over(analysed, time);
    next.first = first;
    next.count = count;
    next.duration = duration;
    next.steady = steady;
    // Only warm-up is kept apart, so that steps which compile now and then add no columns.
    const bool ends_warm_up = columns.size() == 1 && !columns.back().steady && steady;
    if (columns.empty() || columns.back().count >= stride || ends_warm_up) {
      columns.push_back(next);
    } else {
      absorb(columns.back(), next);
    }
  };
  auto summed = steps.summed.begin();
  const auto add_summed_before = [&](Instant at) {
    for (; summed != steps.summed.end() && summed->stretch->time.begin < at; ++summed) {
      const Stretch& stretch = *summed->stretch;
      if (stretch.step_count() == 0) continue;
      add(stretch.time, summed->first_number, stretch.step_count(),
          stretch.time.length() - stretch.spent[PhaseKind::kEvaluation], true);
    }
  };
  for (const analysis::Step& step : steps.all) {
    add_summed_before(step.time.begin);
    add(step.time, step.number, 1, step.duration, step.steady);
  }
  add_summed_before(kAllTime.end);
  return columns;
}

std::vector<const analysis::Step*> slow_steps(const analysis::AnalysedRank& analysed,
                                              std::size_t most) {
  std::vector<const analysis::Step*> steps = steady_by_length(analysed);
  if (steps.empty()) return steps;
  const Duration bar = scaled(steps[steps.size() / 2]->duration, kSlowFactor);
  std::erase_if(steps, [&](const analysis::Step* step) { return step->duration <= bar; });
  steps.resize(std::min(steps.size(), most));
  return steps;
}

const analysis::Step* typical_step(const analysis::AnalysedRank& analysed) {
  std::vector<const analysis::Step*> steps = steady_by_length(analysed);
  const auto untraced = [&](const analysis::Step* step) {
    return analysed.rank().window_holding(step->time) == nullptr;
  };
  if (!std::ranges::all_of(steps, untraced)) std::erase_if(steps, untraced);
  return steps.empty() ? nullptr : steps[steps.size() / 2];
}

}  // namespace stoker::timeline
