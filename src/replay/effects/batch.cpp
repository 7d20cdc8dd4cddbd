// A different batch size: what grows with the samples, and what a step costs whatever it holds.

#include <algorithm>
#include <cmath>

#include "replay/effects/effects.h"

namespace stoker::replay {
namespace {

// Of one core of a server from about 2020, forward and backward together. Mostly their proportions
// count, since the time itself was measured.
constexpr Nanos kPerGraphNode = 14e3;
constexpr Nanos kPerConvolution =
    250e3;  // oneDNN sets these up and reorders their weights each time.
constexpr Nanos kPerRecurrentLayer = 500e3;
constexpr Nanos kPerParameterByte = 0.3;
constexpr Nanos kPerActivationByte = 0.8;
constexpr Nanos kPerForwardFlop = 3.0 / 70;  // Backward takes twice forward's, at 70 GFLOP/s.
// Twice the threads do arithmetic about 1.5 times as fast.
constexpr double kThreadScaling = 0.6;
// Time beyond this multiple of the estimate is work that the graph does not show, such as a frozen
// part of the model. It is taken to grow with the batch.
constexpr double kSlowestMachine = 2;
// One `next(loader)` costs this much before its first sample, by bench/replay_assumptions.py.
constexpr Nanos kPerFetch = 110e3;
// A multiprocessor needs several blocks at once to be kept busy.
constexpr double kFullGrid = 2;

struct ModelCost {
  Nanos fixed;
  Nanos growing;
};

ModelCost cost_by_census(const Script& script, double threads) {
  const Census& census = script.summary.setup.census;
  const double speed = std::pow(std::max(threads, 1.0), kThreadScaling);
  return {script.micro_batches() *
              (census.operators * kPerGraphNode + census.convolutions * kPerConvolution +
               census.recurrent_layers * kPerRecurrentLayer +
               census.parameter_bytes * kPerParameterByte / speed),
          script.micro_batches() *
              (census.flops * kPerForwardFlop + census.activation_bytes * kPerActivationByte) /
              speed};
}

double kernel_growth(const Task& task, double factor, const Effect& effect) {
  if (task.phase == PhaseKind::kOptimizer || task.traits.kind == "optimizer") return 1;
  if (task.kind == TaskKind::kCollective)
    return task.collective == "all_to_all" || task.collective == "send_recv" ? factor : 1;
  // Idle multiprocessors take more samples at no cost.
  const double fill = std::min(1.0, task.fill.value_or(kFullGrid) / kFullGrid);
  const double full = std::max(fill * factor, std::min(factor, 1.0));
  return std::pow(factor, effect.pick(1, 0.97, 0.9)) *
         std::pow(full / factor, effect.pick(0.3, 0.7, 1));
}

}  // namespace

std::optional<Nanos> expected_model_time(const Script& script, double threads) {
  const ModelCost cost = cost_by_census(script, threads);
  return cost.growing > 0 && script.summary.setup.census.flops > 0
             ? std::optional{cost.fixed + cost.growing}
             : std::nullopt;
}

double fixed_share_of_model(const Script& script, Outlook outlook) {
  const double threads =
      std::min<double>(script.summary.setup.threads.value_or(1), script.cores.value_or(HUGE_VAL));
  const ModelCost cost = cost_by_census(script, threads);
  if (cost.fixed == 0) return outlook == Outlook::kBest ? 0.5 : 0;
  const double doubt =
      outlook == Outlook::kLikely ? 1 : std::pow(1.6, outlook == Outlook::kWorst ? 1 : -1);
  return cost.fixed / std::max(cost.fixed + cost.growing * doubt,
                               script.totals()[Activity::kModel] / kSlowestMachine);
}

void set_batch(const Effect& effect) {
  const Script& script = effect.script;
  Setting& setting = effect.setting;
  const double factor =
      effect.change.amount / (effect.change.knob == Knob::kBatch ? script.batch().value_or(1) : 1);
  // What is fixed helps a larger batch, and hurts a smaller one.
  const Outlook flipped = effect.outlook == Outlook::kWorst ? Outlook::kBest : Outlook::kWorst;
  const Outlook outlook =
      factor >= 1 || effect.outlook == Outlook::kLikely ? effect.outlook : flipped;
  const Effect sided{effect.change, outlook, effect.scene, script, setting, effect.samples};
  const auto grown = [&](double fixed) { return fixed + (1 - fixed) * factor; };

  effect.samples *= factor;
  effect.scale_work([&](const Task& task) { return kernel_growth(task, factor, sided); });
  setting.host[Activity::kModel] *= grown(fixed_share_of_model(script, outlook));
  // The loss and metrics grow with the batch, and logging does not.
  setting.host[Activity::kOwnCode] *= grown(sided.pick(0.85, 0.97, 1));
  // These come once in so many epochs, or in so many steps.
  for (const Activity activity : {Activity::kCheckpoint, Activity::kGc})
    setting.host[activity] *= grown(sided.pick(0, 0, 1));
  for (const Activity activity : {Activity::kRestart, Activity::kEvaluation})
    setting.host[activity] *= factor;
  const bool in_workers = std::ranges::any_of(script.loaders, &LoaderModel::has_workers);
  const double fixed = in_workers ? 0
                                  : std::min(0.85, ratio(kPerFetch * script.micro_batches(),
                                                         script.totals()[Activity::kData]));
  setting.loader.making *= grown(fixed * sided.pick(0.6, 1, 1.1));
  setting.loader.cpu *= grown(fixed);
}

}  // namespace stoker::replay
