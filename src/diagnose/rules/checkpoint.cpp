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
  for (const analysis::Pauses& saves : rank.stalls.saves) all += saves.cost;
  return all;
}

}  // namespace

std::optional<Finding> checkpoint(const ReplayedRun& run) {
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

  const double now = stalls.steps_between_saves;
  if (now > 0) {
    const std::int64_t interval = rarer_to_reach(finding.lost_share, kTolerableShare, now);
    finding.fix = {"Save every {} steps instead of every ", {std::to_string(interval)}};
    finding.fix += std::llround(now) > 1 ? Sentence{"{}", {std::to_string(std::llround(now))}}
                                         : Sentence{"step"};
    finding.changes = {{Knob::kCheckpointsRarer, static_cast<double>(interval) / now}};
  } else {
    finding.fix = {"Save less often"};
  }
  finding.fix += {". Or save only what changes, or save a copy of the state from another thread."};
  return finding;
}

}  // namespace stoker::diagnose
