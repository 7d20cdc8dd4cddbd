#pragma once

#include "analysis/analysed_rank.h"

namespace stoker::analysis {

/// The GPU's ledger after warm-up. Of a rank that was traced in windows, it is that of the whole
/// steady steps in the typical ones, each from the end of the GPU's work for the step before.
GpuLedger steady_ledger(const AnalysedRank& analysed, const GpuTimeline& timeline);

}  // namespace stoker::analysis
