#pragma once

#include <vector>

#include "analysis/analysed_rank.h"

namespace stoker::html {

/// As much of `wishes` as holds about `most_events`, in their order. One that is too full is
/// narrowed around its middle.
IntervalSet excerpt(const Rank& rank, const std::vector<Interval>& wishes, std::size_t most_events);

/// The steps from `first` on, with the GPU work that they launched; nothing if they are not there.
std::optional<Interval> time_of_steps(const analysis::AnalysedRank& analysed, std::size_t first,
                                      std::size_t count);

}  // namespace stoker::html
