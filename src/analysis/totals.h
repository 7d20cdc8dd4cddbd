#pragma once

// Figures for a whole job, from its ranks' summaries.

#include <cstdint>
#include <optional>
#include <span>

#include "analysis/summary.h"

namespace stoker::analysis {

/// The mean of the ledgers after warm-up; nothing if none covers any time.
std::optional<GpuLedger> mean_steady_gpu(std::span<const RankSummary> ranks);
std::optional<HostLedger> mean_steady_host(std::span<const RankSummary> ranks);

/// Summed over the ranks; nothing unless all know theirs.
std::optional<std::int64_t> total_samples(std::span<const RankSummary> ranks);
std::optional<double> total_samples_per_second(std::span<const RankSummary> ranks);

}  // namespace stoker::analysis
