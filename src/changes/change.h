#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_map.h"

namespace stoker::changes {

/// What can be changed about a job. The comments say what a change's fields mean.
enum class Knob : std::uint8_t {
  kWorkers,       ///< `amount` of them.
  kWorkersTimes,  ///< `amount` times as many, where their number is not known.
  kPersistentWorkers,
  kKeepIterator,
  kWholeBatches,  ///< Index tensors in memory by the batch.
  kPlainBatches,  ///< A few large tensors from `collate_fn`.
  kFastStorage,   ///< `amount` is the part of making a batch that waits for it now.
  kCores,         ///< `amount` of them on each host.
  kThreads,       ///< PyTorch's, for each rank.
  kBatch,
  kBatchTimes,
  kPinMemory,
  kDeferSyncs,
  kKeepAllocations,
  kCudaGraphs,
  kOwnCodeRarer,  ///< By `amount` times, for the `reach` of the loop's own code.
  kCheckpointsRarer,
  kEvaluationRarer,
  kGcFreeze,
  kPrecision,        ///< `text`: "fp32", "tf32", "fp16", "bf16" or "fp8".
  kSinglePrecision,  ///< In place of double.
  kHalveBytes,
  kFuse,
  kChannelsLast,
  kFusedOptimizer,
  kFillGpu,         ///< Small grids get `amount` times the work at once.
  kExchangesRarer,  ///< Gradients are exchanged once in `amount` times.
  kCompressGradients,
  kDealEvenly,  ///< Every rank's batches cost the same.
  kLevelRanks,  ///< `ranks` become as fast as the others.
  kStartTogether,
  kDistributed,
  kClockTimes,  ///< On `ranks`.
  kGpu,         ///< `text` names it.
  kGpus,        ///< `amount` of them, each with the batch that one has now.
  kKernel,      ///< Those that match `text` run `amount` times as fast.
  kRank,        ///< `ranks` run `amount` times as fast.
  kLast = kRank,
};

inline constexpr EnumMap<Knob, std::string_view> kKnobNames{{"workers",
                                                             "workers_times",
                                                             "persistent_workers",
                                                             "keep_iterator",
                                                             "whole_batches",
                                                             "plain_batches",
                                                             "fast_storage",
                                                             "cores",
                                                             "threads",
                                                             "batch",
                                                             "batch_times",
                                                             "pin_memory",
                                                             "defer_syncs",
                                                             "keep_allocations",
                                                             "cuda_graphs",
                                                             "own_code_rarer",
                                                             "checkpoints_rarer",
                                                             "evaluation_rarer",
                                                             "gc_freeze",
                                                             "precision",
                                                             "single_precision",
                                                             "halve_bytes",
                                                             "fuse",
                                                             "channels_last",
                                                             "fused_optimizer",
                                                             "fill_gpu",
                                                             "exchanges_rarer",
                                                             "compress_gradients",
                                                             "deal_evenly",
                                                             "level_ranks",
                                                             "start_together",
                                                             "distributed",
                                                             "clock_times",
                                                             "gpu",
                                                             "gpus",
                                                             "kernel",
                                                             "rank"}};

inline constexpr int kMostWorkers = 1024;

struct Change {
  Knob knob;
  double amount = 0;  ///< Unused by a knob that is only turned on.
  std::string text;
  std::vector<int> ranks;
  double reach = 1;

  [[nodiscard]] bool is_of_batch() const {
    return knob == Knob::kBatch || knob == Knob::kBatchTimes;
  }
};

using Changes = std::vector<Change>;

}  // namespace stoker::changes
