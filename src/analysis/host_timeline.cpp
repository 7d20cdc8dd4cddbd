#include "analysis/host_timeline.h"

#include "analysis/steps/evaluation.h"

namespace stoker::analysis {

HostTimeline::HostTimeline(const Rank& rank, const std::vector<bool>& evaluation)
    : shows_(rank.shows), phase_count_(rank.phases().size()), stretches_(rank.stretches) {
  const std::vector<Phase>& phases = rank.phases();
  std::vector<Timeline<std::uint32_t>::Segment> nested;
  const auto add = [&](Interval time, PhaseKind kind) {
    nested.push_back({time, static_cast<std::uint32_t>(kinds_.size())});
    kinds_.push_back(kind);
    shows_[kind] = true;
  };
  for (std::size_t i = 0; i < phases.size(); ++i) {
    add(phases[i].time, evaluation[i] ? PhaseKind::kEvaluation : phases[i].kind);
  }
  for (const Interval stretch : evaluation_stretches(phases, evaluation))
    add(stretch, PhaseKind::kEvaluation);
  // Lightning runs the user's whole step as the optimizer's closure, which is not the optimizer's
  // work.
  const Phase* update = nullptr;
  for (const Phase& phase : phases) {
    if (phase.is_update() && rank.has_cpu_time) update = &phase;
    if (update == nullptr || !phase.is_backward()) continue;
    if (update->time.contains(phase.time))
      add({update->time.begin, phase.time.end}, PhaseKind::kOther);
    update = nullptr;
  }
  for (const Compilation& compilation : rank.compilations) add(compilation.time, PhaseKind::kOther);
  for (const Stretch& stretch : stretches_) {
    add(stretch.time, PhaseKind::kOther);
    summed_.append(stretch.time);
    for (const PhaseKind kind : kEvery<PhaseKind>) shows_[kind] |= stretch.spent[kind] > Duration{};
  }
  owners_ = Timeline<std::uint32_t>::innermost(std::move(nested));
  shows_[PhaseKind::kOther] = true;
}

HostLedger HostTimeline::ledger(Interval window) const {
  EnumMap<PhaseKind, Duration> sums;
  visit(window, [&](Interval part, PhaseKind kind, std::optional<std::uint32_t>) {
    sums[kind] += part.length();
  });
  for (auto stretch = std::ranges::partition_point(
           stretches_, [&](const Stretch& s) { return s.time.end <= window.begin; });
       stretch != stretches_.end() && stretch->time.begin < window.end; ++stretch) {
    const double inside = share(stretch->time.within(window).length(), stretch->time.length());
    for (const PhaseKind kind : kEvery<PhaseKind>) {
      const Duration part = std::min(scaled(stretch->spent[kind], inside), sums[PhaseKind::kOther]);
      sums[PhaseKind::kOther] -= part;
      sums[kind] += part;
    }
  }
  HostLedger result{.span = window.length()};
  for (const PhaseKind kind : kEvery<PhaseKind>) {
    if (shows_[kind]) result.time[kind] = sums[kind];
  }
  return result;
}

HostLedger HostTimeline::ledger(const IntervalSet& parts) const {
  HostLedger sum = ledger(Interval{});
  for (const Interval part : parts.intervals()) {
    const HostLedger one = ledger(part);
    sum.span += one.span;
    for (const PhaseKind kind : kEvery<PhaseKind>) {
      if (one.time[kind]) *sum.time[kind] += *one.time[kind];
    }
  }
  return sum;
}

}  // namespace stoker::analysis
