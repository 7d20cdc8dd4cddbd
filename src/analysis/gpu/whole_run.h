#pragma once

#include "analysis/gpu/fair_sample.h"
#include "analysis/hot_lines.h"
#include "analysis/stalls.h"

namespace stoker::analysis {

/// Estimates a GPU's ledger over all the steady steps, without evaluation, from a sample of them.
///
/// Each step is taken to give the GPU the sample's work. The host's clock, which ran throughout,
/// then says how long the GPU was idle, and so shows what windows meet too seldom or too often.
GpuLedger estimate_whole_run(const AnalysedRank& analysed, const FairSample& sample,
                             const Stalls& stalls, const HotLines& lines);

}  // namespace stoker::analysis
