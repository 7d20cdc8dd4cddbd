#include "analysis/host_timeline.h"

#include "analysis/steps/evaluation.h"

namespace stoker::analysis {

HostTimeline::HostTimeline(const Rank& rank, const std::vector<bool>& evaluation)
    : shows_(rank.shows), phase_count_(rank.phases().size()) {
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
  owners_ = Timeline<std::uint32_t>::innermost(std::move(nested));
  shows_[PhaseKind::kOther] = true;
}

HostLedger HostTimeline::ledger(Interval window) const {
  EnumMap<PhaseKind, Duration> sums;
  visit(window, [&](Interval part, PhaseKind kind, std::optional<std::uint32_t>) {
    sums[kind] += part.length();
  });
  HostLedger result{.span = window.length()};
  for (const PhaseKind kind : kEvery<PhaseKind>) {
    if (shows_[kind]) result.time[kind] = sums[kind];
  }
  return result;
}

}  // namespace stoker::analysis
