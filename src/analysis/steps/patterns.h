#pragma once

// Ways to find steps in a trace that shows no training loop. Each gives none if it does not apply.

#include <vector>

#include "model/rank.h"

namespace stoker::analysis {

/// Ranges of the user's own: those named "step 3" or the like, or else a sequence that repeats.
std::vector<Interval> steps_by_ranges(const Rank& rank);

/// A sequence of GPU work that repeats, timed by its launches.
std::vector<Interval> steps_by_kernels(const Rank& rank);

}  // namespace stoker::analysis
