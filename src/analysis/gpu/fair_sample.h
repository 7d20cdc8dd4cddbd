#pragma once

#include <cstddef>
#include <vector>

#include "analysis/analysed_rank.h"

namespace stoker::analysis {

/// A GPU's ledger after warm-up and compiling. Of a rank that was traced in windows, it is that of
/// the whole steps in the typical ones, each from the end of the GPU's work for the step before.
struct FairSample {
  GpuLedger ledger;
  IntervalSet parts;      ///< The host's time whose launches count, if it has windows,
  std::size_t steps = 0;  ///< and the steps in that.
};

/// Whether the step is steady and, if there are windows, a fair sample of the GPU's work.
bool is_sampled(const Rank& rank, const Step& step);

FairSample fair_sample(const AnalysedRank& analysed, const GpuTimeline& timeline);

/// Of a recording's traced steady steps, each from when the host and the GPU were both done with
/// the step before to when they were with this one. A host that runs ahead does not show in these.
std::vector<Duration> lengths_with_gpu(const AnalysedRank& analysed);

}  // namespace stoker::analysis
