#include <cmath>

#include "base/statistics.h"
#include "base/text.h"
#include "diagnose/rules.h"

namespace stoker::diagnose {
namespace {

// What the advised interval brings the cost down to.
constexpr double kTolerableShare = 0.02;

analysis::Cost all_saves(const RankSummary& rank) {
  analysis::Cost all;
  for (const analysis::Pauses& saves : rank.stalls.saves) {
    all.count += saves.cost.count;
    all.wait += saves.cost.wait;
    all.lost += saves.cost.lost;
  }
  return all;
}

/// Up to one significant digit: 172 becomes 200.
std::int64_t round_up(double number) {
  const double unit = std::pow(10, std::floor(std::log10(std::max(number, 1.0))));
  return std::llround(std::ceil(number / unit) * unit);
}

}  // namespace

std::optional<Finding> checkpoint(const AnalysedRun& run) {
  const std::optional<Affected> affected =
      affected_ranks(run, [](const RankSummary& rank) { return all_saves(rank).lost; });
  if (!affected) return std::nullopt;
  const analysis::Stalls& stalls = affected->worst->stalls;

  Finding finding = affected->finding;
  finding.id = "checkpoint";
  finding.title = "Training stops while checkpoints are saved";
  finding.verdict = verdict_of(run, *affected, "saves checkpoints");
  finding.evidence = {cost_per_step(*affected)};
  for (const analysis::Pauses& saves : stalls.saves) {
    Sentence text{"{}, of {} each",
                  {counted(saves.cost.count, "save"), mean(saves.cost.wait, saves.cost.count)}};
    if (saves.largest_bytes > 0) text += {" and up to {}", {Bytes{saves.largest_bytes}}};
    finding.evidence.push_back(text);
    if (saves.site) finding.where.push_back(*saves.site);
  }

  const double steps_a_save =
      static_cast<double>(stalls.steps) / static_cast<double>(stalls.steps_with_saves);
  if (steps_a_save > 0 && finding.lost_share < 1) {
    const double rarer =
        finding.lost_share / (1 - finding.lost_share) * (1 - kTolerableShare) / kTolerableShare;
    const auto now = static_cast<std::int64_t>(std::llround(steps_a_save));
    finding.fix = {"Save every {} steps instead of every ", {round_up(steps_a_save * rarer)}};
    finding.fix += now > 1 ? Sentence{"{}", {now}} : Sentence{"step"};
  } else {
    finding.fix = {"Save less often"};
  }
  finding.fix += {". Or save only what changes, or save a copy of the state from another thread."};
  return finding;
}

}  // namespace stoker::diagnose
