#include <algorithm>
#include "diagnose/rules.h"

namespace stoker::diagnose {
namespace {

// Some validation is wanted. Up to this share of the run it is ordinary,
constexpr double kOrdinaryEvaluation = 0.15;
// and the advice brings it down to this.
constexpr double kTolerableEvaluation = 0.05;
// Its loader is the thing to mend once it takes this share of it.
constexpr double kMostlyLoading = 0.5;

/// Without what `worker-restart` covers.
Duration time_evaluating(const RankSummary& rank) {
  Duration time = rank.stalls.evaluation;
  for (const analysis::LoaderStalls& stalls : rank.stalls.loaders)
    time -=
        stalls.batches.count == 0 && stalls.restarts.count > 0 ? stalls.restarts.lost : Duration{};
  return time;
}

}  // namespace

std::optional<Finding> evaluation(const ReplayedRun& run) {
  const std::optional<Affected> affected = affected_ranks(run, time_evaluating);
  if (!affected) return std::nullopt;
  const analysis::Stalls& stalls = affected->worst->stalls;

  Finding finding = affected->finding;
  finding.id = "evaluation";
  finding.title = "Evaluation takes much of the run";
  finding.verdict = {"Evaluation takes {} of the time.", {Share{finding.lost_share}}};
  finding.evidence = {
      {"Evaluating takes {} of {} ({})", {finding.lost, stalls.window, Share{finding.lost_share}}}};
  const std::int64_t rarer = rarer_to_reach(finding.lost_share, kTolerableEvaluation);
  finding.fix = {"Evaluate {} times less often, or on 1/{} of the samples.", {rarer, rarer}};
  finding.changes = {{Knob::kEvaluationRarer, static_cast<double>(rarer)}};
  finding.ordinary = finding.lost_share < kOrdinaryEvaluation;

  const auto loader =
      std::ranges::max_element(stalls.loaders, {}, &analysis::LoaderStalls::evaluation_wait);
  if (loader == stalls.loaders.end() || loader->evaluation_wait == Duration{}) return finding;
  if (loader->site) finding.where = {*loader->site};
  const double waiting = share(loader->evaluation_wait, stalls.evaluation);
  finding.evidence.push_back({"{} of that is waiting for its loader", {Share{waiting}}});
  if (waiting >= kMostlyLoading) {
    finding.fix += {" Or keep its batches in memory: batches = list(loader), once."};
  } else if (loader->loader.batch_size) {
    finding.fix += {" Without gradients, batch_size={} should fit too.",
                    {std::to_string(2 * std::int64_t{*loader->loader.batch_size})}};
  }
  return finding;
}

}  // namespace stoker::diagnose
