#include "analysis/analysed_rank.h"

#include <algorithm>

#include "analysis/steps/evaluation.h"
#include "base/sort_runs.h"

namespace stoker::analysis {

AnalysedRank::AnalysedRank(const Rank& rank, const Selection& wanted_steps)
    : rank_(&rank),
      evaluation_(find_evaluation(rank.phases())),
      steps_(find_steps(rank, evaluation_)),
      host_(rank, evaluation_),
      steps_in_input_(steps_.count()) {
  const BlindSpots blind_spots{rank};
  launches_without_work_ = blind_spots.launches_without_work();
  shows_gpu_work_ = !rank.gpus.empty() && !blind_spots.most_work_is_lost();
  IdleCauses causes{rank, host_};
  for (const Gpu& gpu : rank.gpus) gpus_.emplace_back(rank, gpu, blind_spots, causes);
  list_launches();
  for (std::size_t thread = 0; thread < launches_.size(); ++thread)
    doings_.push_back(launches_[thread].empty() ? Timeline<IdleCause>{} : causes.doings_of(thread));
  find_origin();
  if (!wanted_steps.empty()) keep_steps(wanted_steps);
}

void AnalysedRank::list_launches() {
  launches_.resize(rank_->threads.size());
  for (const Gpu& gpu : rank_->gpus) {
    for (const GpuOp& op : gpu.ops) {
      if (op.launch) launches_[op.launch.thread].push_back({issued_at(op), &op});
    }
  }
  for (std::vector<Launch>& launches : launches_)
    sort_runs(launches, [](const Launch& a, const Launch& b) { return a.at < b.at; });
}

void AnalysedRank::find_origin() {
  const auto consider = [&](const auto& events) {
    if (!events.empty()) origin_ = std::min(origin_, events.front().time.begin);
  };
  for (const Gpu& gpu : rank_->gpus) consider(gpu.ops);
  for (const Thread& thread : rank_->threads) {
    for (const auto* slices : {&thread.operators, &thread.annotations, &thread.calls})
      consider(*slices);
    consider(thread.phases);
  }
  if (!rank_->declared_steps.empty())
    origin_ = std::min(origin_, rank_->declared_steps.front().end);
  for (const Counter& counter : rank_->counters)
    origin_ = std::min(origin_, counter.points.front().at);
}

void AnalysedRank::keep_steps(const Selection& wanted) {
  std::vector<Step>& all = steps_.all;
  std::erase_if(all, [&](const Step& step) { return !wanted.contains(step.number); });
  // Summed steps cannot be told apart, so a stretch that holds a wanted one is kept whole.
  std::erase_if(steps_.summed, [&](const Steps::Summed& some) {
    return some.first_number > wanted.last() ||
           some.first_number + some.stretch->step_count() <= wanted.first();
  });
  // Asked for warm-up alone, the user wants its figures.
  if (std::ranges::none_of(all, &Step::steady)) {
    for (Step& step : all) step.steady = true;
  }
  window_ = steps_.span().value_or(Interval{});
}

std::optional<Interval> AnalysedRank::extent() const {
  if (!rank_->training_thread) return std::nullopt;
  const Thread& thread = rank_->threads[*rank_->training_thread];
  std::optional<Interval> extent;
  const auto cover = [&](const auto& events) {
    for (const auto& event : events) extent = event.time.hull(extent.value_or(event.time));
  };
  cover(thread.phases);
  cover(thread.operators);
  cover(thread.annotations);
  cover(thread.calls);
  return extent;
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
