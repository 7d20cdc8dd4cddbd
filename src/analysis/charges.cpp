#include "analysis/charges.h"

#include <array>

#include "base/statistics.h"

namespace stoker::analysis {
namespace {

/// The mean of the GPUs' idle time that is charged to stalls of the host.
Duration stalled_gpu_time(const std::vector<GpuTimeline>& gpus, Interval part) {
  Duration sum{};
  for (const GpuTimeline& gpu : gpus) {
    gpu.idle.visit(part, [&](Interval idle, std::optional<IdleCause> cause) {
      if (cause == IdleCause::kData || cause == IdleCause::kCheckpoint || cause == IdleCause::kGc) {
        sum += idle.length();
      }
    });
  }
  return mean(sum, gpus.size());
}

Duration observed_gpu_time(const std::vector<GpuTimeline>& gpus, Interval part) {
  Duration sum{};
  for (const GpuTimeline& gpu : gpus)
    sum += part.within(gpu.span).length() - gpu.unobserved.total_within(part);
  return mean(sum, gpus.size());
}

struct Seen {
  std::vector<Charge> charges;
  std::vector<Duration> observed;  // The part of each wait in which the GPU was seen.
};

Seen charge_within(const AnalysedRank& analysed, const IntervalSet& parts, Interval lead_in) {
  const Rank& rank = analysed.rank();
  Seen seen{std::vector<Charge>(rank.phases().size()),
            std::vector<Duration>(rank.windows.empty() ? 0 : rank.phases().size())};
  const auto charge = [&](Interval part, PhaseKind kind, std::optional<std::uint32_t> phase) {
    if (!phase || kind == PhaseKind::kForward || kind == PhaseKind::kBackward) return;
    seen.charges[*phase] +=
        {part.length(), part.within(lead_in).length() + stalled_gpu_time(analysed.gpus(), part)};
    if (!seen.observed.empty()) seen.observed[*phase] += observed_gpu_time(analysed.gpus(), part);
  };
  for (const Interval part : parts.intervals()) analysed.host().visit(part, charge);
  return seen;
}

void extend_past_windows(const AnalysedRank& analysed, Seen& wanted) {
  std::vector<Duration> lengths;
  for (const Step& step : analysed.steps().all) lengths.push_back(step.duration);
  const Duration step = median(std::move(lengths)).value_or(Duration{});
  // Queued work hides short waits and not long ones, so the two are no guide to each other.
  EnumMap<PhaseKind, std::array<Charge, 2>> traced;
  const auto like = [&](std::size_t i) -> Charge& {
    const Phase& phase = analysed.rank().phases()[i];
    return traced[phase.kind][phase.time.length() > step ? 1 : 0];
  };
  // Every window is a guide, also those outside the wanted steps.
  const Seen all = charge_within(analysed, IntervalSet{std::vector{kAllTime}}, {});
  for (std::size_t i = 0; i < all.charges.size(); ++i)
    like(i) += {all.observed[i], all.charges[i].lost};
  for (std::size_t i = 0; i < wanted.charges.size(); ++i) {
    const Duration unseen = wanted.charges[i].wait - wanted.observed[i];
    // With none like it to go by, the GPU is taken to have had a step's work in hand.
    wanted.charges[i].lost += like(i).wait > Duration{}
                                  ? scaled(unseen, share(like(i).lost, like(i).wait))
                                  : std::max(unseen - step, Duration{});
  }
}

}  // namespace

Charges charge_phases(const AnalysedRank& analysed, const IntervalSet& parts) {
  const Rank& rank = analysed.rank();
  std::optional<Interval> active;
  for (const GpuTimeline& gpu : analysed.gpus()) {
    if (!gpu.span.empty()) active = gpu.span.hull(active.value_or(gpu.span));
  }
  Charges charges{.covered = parts, .on_gpu = active.has_value()};
  // Before its first recorded activity a GPU may have been busy with earlier steps, so that time is
  // left out. A lone step would lose its fetch that way, so there it counts as idle.
  const bool lone_step = analysed.steps_in_input() == 1 && analysed.launches_without_work() == 0 &&
                         !rank.damage.cut_short;
  const Instant begin = parts.hull().begin;
  const Interval lead_in{begin, lone_step && active ? active->begin : begin};
  if (active && rank.windows.empty()) {
    charges.covered = parts.intersect(
        IntervalSet{std::vector{lead_in.empty() ? *active : lead_in.hull(*active)}});
  }

  Seen seen = charge_within(analysed, charges.covered, lead_in);
  if (charges.on_gpu && !rank.windows.empty()) extend_past_windows(analysed, seen);
  if (!charges.on_gpu) {
    for (Charge& charge : seen.charges) charge.lost = charge.wait;
  }
  charges.of_phases = std::move(seen.charges);
  return charges;
}

}  // namespace stoker::analysis
