#pragma once

#include <string>

#include "analysis/analysed_rank.h"

namespace stoker::html {

/// All that the page draws of one rank: its timeline within `kept`, its steps, counters and flames.
/// Gzipped, as web/report/detail.js reads it. Times count from `zero`.
std::string pack_detail(const analysis::AnalysedRank& analysed, const IntervalSet& kept,
                        Instant zero);

}  // namespace stoker::html
