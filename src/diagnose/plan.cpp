#include "diagnose/plan.h"

#include <algorithm>

namespace stoker::diagnose {
namespace {

// Each fix changes the job, so later predictions are better made from a new run.
constexpr std::size_t kLongestPlan = 5;

// A fix that has no finding on show has to add more to be worth bringing up.
constexpr double kLeastUncovered = 1.05;

/// Where both turn one knob, the earlier holds.
changes::Changes joined(changes::Changes earlier, const changes::Changes& later) {
  for (const changes::Change& change : later) {
    const auto same = [&](const changes::Change& other) {
      return other.knob == change.knob && other.text == change.text;
    };
    if (std::ranges::none_of(earlier, same)) earlier.push_back(change);
  }
  return earlier;
}

}  // namespace

std::vector<PlanStep> make_plan(const replay::ReplayedRun& run, std::span<const Finding> findings) {
  std::vector<const Finding*> left;
  for (const Finding& finding : findings) {
    // What makes ranks begin apart is not known, so that is no step to take.
    if (finding.predicted && !finding.ordinary &&
        finding.changes.front().knob != changes::Knob::kStartTogether)
      left.push_back(&finding);
  }
  std::vector<PlanStep> plan;
  changes::Changes applied;
  while (plan.size() < kLongestPlan) {
    const double so_far = plan.empty() ? 1 : plan.back().so_far.speedup;
    auto next = left.end();
    double best = 0;
    for (auto finding = left.begin(); finding != left.end(); ++finding) {
      if (plan.empty() && (*finding)->waits_turn) continue;
      const double speedup =
          plan.empty() ? (*finding)->worth()
                       : replay::likely_speedup(run, joined(applied, (*finding)->changes));
      const bool in_turn = (*finding)->worth() >= kLeastSpeedup && !(*finding)->waits_turn;
      if (speedup < std::max(best, so_far * (in_turn ? kLeastSpeedup : kLeastUncovered))) continue;
      best = speedup;
      next = finding;
      if (in_turn) break;
    }
    if (next == left.end()) break;
    const bool compiled =
        std::ranges::count(applied, changes::Knob::kCudaGraphs, &changes::Change::knob) > 0;
    const bool only_compiles =
        (*next)->changes.size() == 1 && (*next)->changes.front().knob == changes::Knob::kFuse;
    applied = joined(applied, (*next)->changes);
    plan.push_back({(*next)->id,
                    compiled && only_compiles
                        ? Sentence{"torch.compile, from above, fuses them too."}
                        : (*next)->fix,
                    plan.empty() && !(*next)->overlaps ? (*next)->predicted.value()
                                                       : replay::predict(run, applied).value()});
    left.erase(next);
  }
  return plan;
}

}  // namespace stoker::diagnose
