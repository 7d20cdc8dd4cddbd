#include <algorithm>

#include "base/statistics.h"
#include "base/text.h"
#include "diagnose/rules.h"

namespace stoker::diagnose {
namespace {

using analysis::Pauses;

// One full collection falls somewhere in most short runs, and does not come again in long ones. So
// this share has to be lost without the longest pause.
constexpr double kLeastWithoutLongest = 0.02;
// A further origin is named if it costs this share of them all.
constexpr double kNamedShareOfPauses = 0.05;

Duration lost_to_collections(const RankSummary& rank) {
  Duration lost{};
  for (const Pauses& pauses : rank.stalls.collections) lost += pauses.cost.lost;
  return lost;
}

Duration lost_to_longest(const RankSummary& rank) {
  Duration longest{};
  for (const Pauses& pauses : rank.stalls.collections)
    longest = std::max(longest, scaled(pauses.longest, share(pauses.cost.lost, pauses.cost.wait)));
  return longest;
}

}  // namespace

std::optional<Finding> gc_pause(const ReplayedRun& run) {
  const std::optional<Affected> affected = affected_ranks(run, lost_to_collections);
  if (!affected) return std::nullopt;
  const analysis::Stalls& stalls = affected->worst->stalls;

  Finding finding = affected->finding;
  finding.id = "gc-pause";
  finding.title = "Python's garbage collector pauses training";
  finding.verdict = verdict_of(run, *affected, "collects garbage");
  finding.evidence = {cost_per_step(*affected)};
  for (const Pauses& pauses : stalls.collections) {
    if (share(pauses.cost.lost, finding.lost) < kNamedShareOfPauses &&
        &pauses != &stalls.collections.front())
      break;
    const std::size_t times = pauses.cost.count;
    finding.evidence.push_back(
        pauses.explicit_call ? Sentence{"{} of gc.collect(), of {} each",
                                        {counted(times, "call"), mean(pauses.cost.wait, times)}}
                             : Sentence{"{}, the longest of {}",
                                        {counted(times, "automatic collection"), pauses.longest}});
    if (const std::optional<Site>& site = pauses.site ? pauses.site : stalls.loop_site)
      finding.where.push_back(*site);
  }
  finding.fix = {
      stalls.collections.front().explicit_call
          ? "Remove the gc.collect(). If it has to stay, call gc.freeze() once before the "
            "loop, so that it skips what set-up made."
          : "Call gc.freeze() once before this loop, so that collections skip what set-up made. "
            "If they stay frequent: gc.set_threshold(50_000)"};
  finding.changes = {{Knob::kGcFreeze}};
  finding.ordinary =
      share(finding.lost - lost_to_longest(*affected->worst), stalls.window) < kLeastWithoutLongest;
  return finding;
}

}  // namespace stoker::diagnose
