#include <algorithm>

#include "base/statistics.h"
#include "base/text.h"
#include "diagnose/rules.h"

namespace stoker::diagnose {
namespace {

using analysis::LoaderStalls;

// With no second pass, persistent workers save nothing.
Duration saved_by_keeping(const LoaderStalls& stalls) {
  return stalls.restarts.count > 0 ? stalls.restarts.lost : Duration{};
}

Duration lost_to_restarts(const RankSummary& rank) {
  Duration lost{};
  for (const LoaderStalls& stalls : rank.stalls.loaders) lost += saved_by_keeping(stalls);
  return lost;
}

}  // namespace

std::optional<Finding> worker_restart(const ReplayedRun& run) {
  const std::optional<Affected> affected = affected_ranks(run, lost_to_restarts);
  if (!affected) return std::nullopt;
  std::vector<LoaderStalls> loaders = affected->worst->stalls.loaders;
  std::erase_if(loaders,
                [](const LoaderStalls& stalls) { return saved_by_keeping(stalls) == Duration{}; });
  std::ranges::stable_sort(loaders, std::greater{}, saved_by_keeping);

  Finding finding = affected->finding;
  finding.id = "worker-restart";
  finding.title = "The loader's workers are started again for every epoch";
  finding.verdict = verdict_of(run, *affected, "waits for loader workers to restart");
  finding.evidence = {cost_per_step(*affected)};
  for (const LoaderStalls& stalls : loaders) {
    const analysis::Cost& cost = stalls.restarts;
    Sentence text{"{}, of {} each", {counted(cost.count, "restart"), mean(cost.wait, cost.count)}};
    if (stalls.loader.workers)
      text += {", with num_workers={}", {std::to_string(*stalls.loader.workers)}};
    finding.evidence.push_back(text);
    if (stalls.site) add_site(finding.where, *stalls.site);
  }
  finding.fix = {
      loaders.front().made_anew
          ? "Make the loader once, outside the loop, as DataLoader(..., persistent_workers=True)"
          : "DataLoader(..., persistent_workers=True)"};
  finding.changes = {{Knob::kPersistentWorkers}};
  if (loaders.front().iterates_for_each_batch) {
    finding.fix = {std::string{kKeepTheIterator}};
    finding.changes = {{Knob::kKeepIterator}};
  }
  return finding;
}

}  // namespace stoker::diagnose
