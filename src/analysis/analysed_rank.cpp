#include "analysis/analysed_rank.h"

#include <algorithm>

#include "analysis/steps/evaluation.h"

namespace stoker::analysis {

AnalysedRank::AnalysedRank(const Rank& rank, const Selection& wanted_steps)
    : rank_(&rank),
      evaluation_(find_evaluation(rank.phases())),
      steps_(find_steps(rank, evaluation_)),
      host_(rank, evaluation_),
      steps_in_input_(steps_.all.size()) {
  const BlindSpots blind_spots{rank};
  launches_without_work_ = blind_spots.launches_without_work();
  IdleCauses causes{rank, host_};
  for (const Gpu& gpu : rank.gpus) gpus_.emplace_back(rank, gpu, blind_spots, causes);
  if (!wanted_steps.empty()) keep_steps(wanted_steps);
}

void AnalysedRank::keep_steps(const Selection& wanted) {
  std::vector<Step>& all = steps_.all;
  first_step_ = std::min(wanted.first(), all.size());
  if (wanted.last() < all.size()) all.resize(wanted.last() + 1);
  all.erase(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(first_step_));
  // Asked for warm-up alone, the user wants its figures.
  if (std::ranges::none_of(all, &Step::steady)) {
    for (Step& step : all) step.steady = true;
  }
  window_ = steps_.span().value_or(Interval{});
}

Interval AnalysedRank::work_of(const GpuTimeline& timeline, Interval host_window) const {
  if (host_window == kAllTime) return timeline.span;
  std::optional<Interval> work;
  for (const GpuOp& op : timeline.gpu->ops) {
    if (host_window.contains(issued_at(op))) work = op.time.hull(work.value_or(op.time));
  }
  return work.value_or(Interval{});
}

}  // namespace stoker::analysis
