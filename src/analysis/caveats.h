#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/summary.h"
#include "model/source.h"

namespace stoker::analysis {

/// Adds a warning for each thing that limits what these ranks' figures mean.
void add_caveats(std::span<const RankSummary> ranks, Source& source);

/// "rank 3", "ranks 0-3, 7".
std::string describe_ranks(std::vector<int> ranks);

}  // namespace stoker::analysis
