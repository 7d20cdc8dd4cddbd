#include "replay/effects/effects.h"

#include <algorithm>

namespace stoker::replay {
namespace {

void apply_effect(const Effect& effect) {
  switch (effect.change.knob) {
    case Knob::kWorkers:
      return set_workers(effect);
    case Knob::kWorkersTimes:
      return multiply_workers(effect);
    case Knob::kPersistentWorkers:
      return keep_workers(effect);
    case Knob::kKeepIterator:
      return keep_iterator(effect);
    case Knob::kFastStorage:
      return read_faster(effect);
    case Knob::kWholeBatches:
      return index_whole_batches(effect);
    case Knob::kPlainBatches:
      return collate_plainly(effect);
    case Knob::kCores:
      return set_cores(effect);
    case Knob::kThreads:
      return set_threads(effect);
    case Knob::kBatch:
    case Knob::kBatchTimes:
      return set_batch(effect);
    case Knob::kPinMemory:
      return pin_memory(effect);
    case Knob::kDeferSyncs:
      return defer_syncs(effect);
    case Knob::kKeepAllocations:
      return keep_allocations(effect);
    case Knob::kCudaGraphs:
      return capture_graphs(effect);
    case Knob::kOwnCodeRarer:
      return run_own_code_less(effect);
    case Knob::kCheckpointsRarer:
      return save_less(effect);
    case Knob::kEvaluationRarer:
      effect.setting.host[Activity::kEvaluation] /= effect.change.amount;
      return;
    case Knob::kGcFreeze:
      return freeze_gc(effect);
    case Knob::kPrecision:
      return set_precision(effect);
    case Knob::kSinglePrecision:
      return leave_doubles(effect);
    case Knob::kHalveBytes:
      return halve_bytes(effect);
    case Knob::kFuse:
    case Knob::kChannelsLast:
    case Knob::kFusedOptimizer:
      return fuse(effect);
    case Knob::kFillGpu:
      return fill_gpu(effect);
    case Knob::kExchangesRarer:
    case Knob::kCompressGradients:
      return shrink_exchanges(effect);
    case Knob::kDealEvenly:
      return deal_evenly(effect);
    case Knob::kLevelRanks:
      return level_ranks(effect);
    case Knob::kStartTogether:
      return start_together(effect);
    case Knob::kDistributed:
      return distribute(effect);
    case Knob::kClockTimes:
      return raise_clock(effect);
    case Knob::kGpu:
      return swap_gpu(effect);
    case Knob::kGpus:
      return set_gpus(effect);
    case Knob::kKernel:
      return speed_up_kernels(effect);
    case Knob::kRank:
      return speed_up_rank(effect);
  }
}

/// The machine comes first, since the rest runs on it.
int turn_of(const Change& change) {
  if (change.knob == Knob::kCores || change.knob == Knob::kGpu) return 0;
  return change.knob == Knob::kGpus || change.knob == Knob::kThreads ? 1 : 2;
}

}  // namespace

Scenario scenario_for(const Scene& scene, const changes::Changes& changes, Outlook outlook) {
  changes::Changes ordered = changes;
  std::ranges::stable_sort(ordered, {}, turn_of);
  Scenario scenario{scene};
  for (std::size_t rank = 0; rank < scene.ranks.size(); ++rank) {
    const Script& script = scene.ranks[rank];
    Setting& setting = scenario.ranks[rank];
    scenario.samples = 1;
    for (const Change& change : ordered)
      apply_effect({change, outlook, scene, script, setting, scenario.samples});
    // Workers that always kept up may have had little time to spare: at worst, half of it.
    if (outlook == Outlook::kWorst &&
        std::ranges::any_of(script.loaders, std::logical_not{}, &LoaderModel::making_is_known))
      setting.loader.least_making = script.measured / script.micro_batches() / 2;
  }
  return scenario;
}

}  // namespace stoker::replay
