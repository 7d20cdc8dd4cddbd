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

struct CommunicationSpread {
  double least = 0;  ///< Shares of a rank's time.
  double most = 0;
  int least_rank = 0;  ///< The one that the others wait for.
  int most_rank = 0;
};

/// Nothing if the ranks spend about as long in communication.
std::optional<CommunicationSpread> communication_spread(std::span<const RankSummary> ranks);

/// Summed over the ranks; nothing unless all know theirs.
std::optional<std::int64_t> total_samples(std::span<const RankSummary> ranks);
std::optional<double> total_samples_per_second(std::span<const RankSummary> ranks);

}  // namespace stoker::analysis
