#pragma once

#include <span>

#include "analysis/steps/steps.h"

namespace stoker::analysis {

/// Fills in each step's samples. `phases` are without evaluation, in the order of their ends.
///
/// There are two witnesses. The loader knows how many samples a batch holds whatever its layout,
/// but may run ahead of the loop. The model's input is exact in time, but its leading dimension may
/// be a sequence, or several views of each sample. So the model is believed where the two mostly
/// agree or there is no loader, and the loader otherwise.
void count_samples(std::span<const Phase> phases, std::span<Step> steps);

}  // namespace stoker::analysis
