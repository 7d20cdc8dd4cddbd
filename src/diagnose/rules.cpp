#include "diagnose/rules.h"

#include "base/text.h"

namespace stoker::diagnose {

std::optional<Affected> affected_ranks(const AnalysedRun& run,
                                       const std::function<Duration(const RankSummary&)>& lost) {
  Affected affected{.worst = nullptr};
  for (const RankSummary& rank : run.ranks) {
    const Duration time = lost(rank);
    const double fraction = share(time, rank.stalls.window);
    if (fraction < kMinLostShare) continue;
    std::vector<int>& ranks = affected.finding.ranks;
    if (ranks.empty() || ranks.back() != rank.rank) ranks.push_back(rank.rank);
    if (fraction <= affected.finding.lost_share) continue;
    affected.worst = &rank;
    affected.finding.lost = time;
    affected.finding.lost_share = fraction;
  }
  return affected.worst != nullptr ? std::optional{affected} : std::nullopt;
}

Sentence verdict_of(const AnalysedRun& run, const Affected& affected, const std::string& doing) {
  const Share lost{affected.finding.lost_share};
  Sentence verdict =
      affected.worst->stalls.on_gpu
          ? Sentence{"The GPU sits idle {} of the time while the loop " + doing, {lost}}
          : Sentence{"The loop " + doing + " {} of the time", {lost}};
  if (run.distinct_ranks() > 1) verdict += {" on rank {}", {std::to_string(affected.worst->rank)}};
  return verdict += {"."};
}

Sentence cost_per_step(const Affected& affected) {
  const analysis::Stalls& stalls = affected.worst->stalls;
  const Finding& finding = affected.finding;
  Sentence sentence{stalls.on_gpu ? "GPU idle for it" : "Time lost"};
  sentence += {affected.worst->windows ? ", going by the windows: " : ": "};
  if (stalls.steps < 2 || stalls.evaluation > Duration{}) {
    sentence += {"{} of {} ({})", {finding.lost, stalls.window, Share{finding.lost_share}}};
    return stalls.steps < 2 ? sentence : sentence += {", over {}", {counted(stalls.steps, "step")}};
  }
  const Duration step = affected.worst->steps.mean.value_or(Duration{});
  return sentence += {"{} of each {} step ({}), over {}",
                      {scaled(step, finding.lost_share), step, Share{finding.lost_share},
                       counted(stalls.steps, "step")}};
}

}  // namespace stoker::diagnose
