#pragma once

#include <span>
#include <vector>

#include "analysis/steps/steps.h"

namespace stoker::analysis {

/// The steps that `stoker.step` ended. The first begins with the first phase or range before it.
std::vector<Interval> declared_steps(const Rank& rank);

/// Where the job has said how many samples its steps had, its word holds.
void take_declared_samples(const Rank& rank, std::span<Step> steps);

}  // namespace stoker::analysis
