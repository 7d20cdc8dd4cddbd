#include "diagnose/plan.h"

#include <algorithm>

namespace stoker::diagnose {
namespace {

// Each fix changes the job, so later predictions are better made from a new run.
constexpr std::size_t kLongestPlan = 5;

/// Where both turn one knob, the earlier holds.
changes::Changes joined(changes::Changes earlier, const changes::Changes& later) {
  for (const changes::Change& change : later) {
    const auto same = [&](const changes::Change& other) { return other.knob == change.knob && other.text == change.text; };
    if (std::ranges::none_of(earlier, same)) earlier.push_back(change);
  }
  return earlier;
}

}  // namespace

std::vector<PlanStep> make_plan(const replay::ReplayedRun& run, std::span<const Finding> findings) {
  std::vector<const Finding*> left;
  for (const Finding& finding : findings) {
    if (finding.predicted && !finding.ordinary) left.push_back(&finding);
  }
  std::vector<PlanStep> plan;
  changes::Changes applied;
  while (!left.empty() && plan.size() < kLongestPlan) {
    std::vector<double> speedups;
    speedups.reserve(left.size());
    for (const Finding* const finding : left)
      speedups.push_back(plan.empty() ? finding->worth() : replay::likely_speedup(run, joined(applied, finding->changes)));
    const auto best = std::ranges::max_element(speedups);
    if (*best < kLeastSpeedup * (plan.empty() ? 1 : plan.back().so_far.speedup)) break;
    const auto next = left.begin() + (best - speedups.begin());
    applied = joined(applied, (*next)->changes);
    plan.push_back({(*next)->id, (*next)->fix, (plan.empty() ? (*next)->predicted : replay::predict(run, applied)).value()});
    left.erase(next);
  }
  return plan;
}

}  // namespace stoker::diagnose
