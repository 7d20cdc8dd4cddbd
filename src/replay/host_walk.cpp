#include "replay/host_walk.h"

#include <algorithm>
#include <utility>

#include "changes/change.h"

namespace stoker::replay {
namespace {

using namespace std::chrono_literals;
using analysis::IdleCause;

// Dispatching an operator takes tens of microseconds, and planning a convolution some hundreds.
// Longer than this between two launches is other work, which no graph or compiler removes.
constexpr Duration kLongestDispatch = 2ms;
// Shorter stretches of the loop's own code are not worth a name.
constexpr Duration kNotableCode = 200us;

// Limits on what is played, far above what jobs have. Further loaders are taken for the last.
constexpr int kMostPrefetch = 64;
constexpr std::uint32_t kMostLoaders = 64;

bool runs_model(PhaseKind kind) {
  return kind == PhaseKind::kForward || kind == PhaseKind::kBackward ||
         kind == PhaseKind::kOptimizer || kind == PhaseKind::kCommunication;
}

LoaderModel model_of_loader(const analysis::RankSummary& summary, std::uint32_t id) {
  const auto stalls = std::ranges::find(summary.stalls.loaders, id, &analysis::LoaderStalls::id);
  if (stalls == summary.stalls.loaders.end()) return {};
  const Loader& loader = stalls->loader;
  const auto batches = static_cast<double>(stalls->batches.count);
  LoaderModel model{.workers = loader.workers,
                    .has_workers = loader.has_workers,
                    .prefetch = std::clamp(loader.prefetch_factor.value_or(2), 1, kMostPrefetch),
                    .restarts = loader.has_workers && stalls->restarts.count > 0,
                    .making = nanos(stalls->making)};
  if (model.workers) model.workers = std::clamp(*model.workers, 0, changes::kMostWorkers);
  if (summary.has_cpu_time && !loader.has_workers)
    model.cpu = ratio(nanos(stalls->batch_cpu), batches);
  if (loader.worker_wall > Duration{})
    model.cpu = share(loader.worker_cpu, loader.worker_wall) * nanos(stalls->cycle);
  // Workers that keep up show their pace only in their sampled stacks, which see sleeping too.
  if (const auto sampled = summary.hot_lines.making.find(id);
      sampled != summary.hot_lines.making.end() && summary.steps.summed == 0) {
    model.making =
        std::max(model.making, std::min(ratio(nanos(sampled->second), batches),
                                        nanos(stalls->cycle) * loader.workers.value_or(1)));
  }
  model.making_is_known = !loader.has_workers || model.making > 0;
  return model;
}

}  // namespace

HostWalk::HostWalk(const analysis::AnalysedRank& analysed, const StepSample& sample, Script& script,
                   OriginFinder& origins)
    : analysed_(&analysed),
      sample_(&sample),
      script_(&script),
      origins_(&origins),
      collectives_block_((analysed.rank().has_cpu_time || analysed.gpus().empty()) &&
                         std::ranges::all_of(analysed.gpus(),
                                             [](const analysis::GpuTimeline& gpu) {
                                               return gpu.collectives.empty();
                                             })),
      thread_(analysed.rank().training_thread.value_or(0)) {}

void HostWalk::begin_steps() {
  while (script_->steps.size() < sample_->steps.size()) {
    const StepSample::Chosen& next = sample_->steps[script_->steps.size()];
    if (next.time.begin > now_) return;
    const auto evaluation = analysed_->host().ledger(next.time).time[PhaseKind::kEvaluation];
    script_->steps.push_back({next.number, script_->actions.size(),
                              nanos(next.time.length() - evaluation.value_or(Duration{}))});
    open_phase_.reset();
  }
}

void HostWalk::work_until(Instant until, std::optional<std::size_t> thread) {
  thread_ = thread.value_or(thread_);
  for (begin_steps(); now_ < until; begin_steps()) {
    const Interval step = sample_->steps[script_->steps.size() - 1].time;
    if (now_ >= step.end) return;
    const Interval time{now_, std::min(until, step.end)};
    analysed_->host().visit(time,
                            [&](Interval part, PhaseKind kind, std::optional<std::uint32_t> phase) {
                              take(part, kind, phase);
                            });
    now_ = time.end;
  }
}

void HostWalk::take(Interval part, PhaseKind kind, std::optional<std::uint32_t> phase) {
  const Nanos length = nanos(part.length());
  if (phase && phase != backward_ && analysed_->rank().phases()[*phase].is_backward()) {
    backward_ = phase;
    ++script_->steps.back().backwards;
  }
  if (kind == PhaseKind::kEvaluation) return;
  if (kind == PhaseKind::kData) return take_data(length, phase.value());
  if (kind == PhaseKind::kCheckpoint) return add_work(length, Activity::kCheckpoint, kind);
  if (kind == PhaseKind::kGc) return add_work(length, Activity::kGc, kind);
  if (kind == PhaseKind::kCommunication && collectives_block_) {
    if (std::exchange(open_phase_, phase) != phase) {
      open_action_ = script_->actions.size();
      script_->actions.emplace_back(Meet{});
    }
    std::get<Meet>(script_->actions[open_action_]).length += length;
    return;
  }
  if (!analysed_->gpus().empty()) return take_beside_gpu(part, kind);
  if (kind == PhaseKind::kOptimizer) return add_work(length, Activity::kOptimizer, kind);
  add_work(length, runs_model(kind) ? Activity::kModel : Activity::kOwnCode, kind);
  if (!runs_model(kind) && part.length() >= kNotableCode && !analysed_->rank().has_cpu_time)
    origins_->add({thread_, part, nullptr, std::nullopt});
}

void HostWalk::take_beside_gpu(Interval part, PhaseKind kind) {
  analysed_->doings(thread_).visit(part, [&](Interval own, std::optional<IdleCause> doing) {
    Activity activity = Activity::kOwnCode;
    if ((doing || runs_model(kind)) && own.length() <= kLongestDispatch)
      activity = Activity::kLaunch;
    if (doing == IdleCause::kAllocation) activity = Activity::kAllocation;
    if (doing == IdleCause::kSync) activity = Activity::kUnexplained;
    if (activity == Activity::kOwnCode && own.length() >= kNotableCode)
      origins_->add({analysed_->rank().training_thread.value_or(thread_), own, nullptr,
                     std::nullopt, runs_model(kind)});
    add_work(nanos(own.length()), activity, kind);
  });
}

void HostWalk::add_work(Nanos length, Activity activity, PhaseKind phase) {
  std::vector<Action>& actions = script_->actions;
  Work* const last = actions.size() > script_->steps.back().first_action
                         ? std::get_if<Work>(&actions.back())
                         : nullptr;
  if (last != nullptr && last->activity == activity && last->phase == phase) {
    last->length += length;
  } else {
    actions.emplace_back(Work{length, activity, phase});
  }
}

std::uint32_t HostWalk::loader_of(const Phase& phase) {
  if (loaders_.size() == kMostLoaders && !loaders_.contains(phase.subject)) return kMostLoaders - 1;
  const auto [entry, added] =
      loaders_.try_emplace(phase.subject, static_cast<std::uint32_t>(loaders_.size()));
  if (added) script_->loaders.push_back(model_of_loader(script_->summary, phase.subject));
  return entry->second;
}

void HostWalk::take_data(Nanos length, std::uint32_t index) {
  const Phase& phase = analysed_->rank().phases()[index];
  const std::uint32_t loader = loader_of(phase);
  if (!phase.is_batch() && script_->loaders[loader].restarts) length = 0;
  if (phase.ends_pass) return add_work(length, Activity::kData, PhaseKind::kData);
  if (std::exchange(open_phase_, index) != index) {
    open_action_ = script_->actions.size();
    script_->actions.push_back(phase.starts_pass
                                   ? Action{NewPass{.loader = loader}}
                                   : Action{Fetch{.loader = loader, .waited = !phase.was_ready}});
  }
  Action& action = script_->actions[open_action_];
  (phase.starts_pass ? std::get<NewPass>(action).length : std::get<Fetch>(action).measured) +=
      length;
}

}  // namespace stoker::replay
