#include "analysis/gpu/whole_run.h"

#include <algorithm>

namespace stoker::analysis {
namespace {

void add_stalls(const Stalls& stalls, EnumMap<IdleCause, Duration>& idle) {
  for (const LoaderStalls& loader : stalls.loaders)
    idle[IdleCause::kData] += loader.batches.lost + loader.restarts.lost;
  for (const Pauses& saves : stalls.saves) idle[IdleCause::kCheckpoint] += saves.cost.lost;
  for (const Pauses& collections : stalls.collections)
    idle[IdleCause::kGc] += collections.cost.lost;
}

}  // namespace

GpuLedger estimate_whole_run(const AnalysedRank& analysed, const FairSample& sample,
                             const Stalls& stalls, const HotLines& lines) {
  const double factor = static_cast<double>(stalls.steps) / static_cast<double>(sample.steps);
  const auto grown = [&](Duration time) { return std::min(scaled(time, factor), kMaxEventLength); };
  const auto other_time = [&](const IntervalSet& parts) {
    return analysed.host().ledger(parts).time[PhaseKind::kOther].value_or(Duration{});
  };
  GpuLedger whole{.compute = grown(sample.ledger.compute),
                  .communication = grown(sample.ledger.communication),
                  .memory = grown(sample.ledger.memory),
                  .unobserved = grown(sample.ledger.unobserved)};
  const Duration busy = whole.compute + whole.communication + whole.memory + whole.unobserved;
  auto& idle = whole.idle_by_cause;
  add_stalls(stalls, idle);
  for (const IdleCause cause : {IdleCause::kLaunch, IdleCause::kSync, IdleCause::kAllocation,
                                IdleCause::kHost, IdleCause::kDependency, IdleCause::kUnknown})
    idle[cause] = grown(sample.ledger.idle_by_cause[cause]);

  const Duration other = other_time(analysed.steps().steady_time());
  const Duration expected_other = grown(other_time(sample.parts));
  Duration& host = idle[IdleCause::kHost];
  if (other < expected_other) host = scaled(host, share(other, expected_other));

  // A host that runs ahead can end its steps before the GPU has.
  whole.span = std::max(stalls.window - stalls.evaluation, busy);
  const Duration room = whole.span - busy;
  if (const Duration all = whole.idle(); all > room) {
    for (Duration& part : idle.values) part = scaled(part, share(room, all));
  } else {
    // Lines that are known to wait for the GPU do not keep it waiting.
    const Duration working = lines.other > Duration{} ? lines.other : other;
    host += std::max(Duration{}, std::min({room - all, other - expected_other, working - host}));
  }
  whole.span = std::max(whole.span, busy + whole.idle());
  whole.unobserved += whole.span - busy - whole.idle();
  return whole;
}

}  // namespace stoker::analysis
