#pragma once

#include <span>
#include <vector>

#include "model/phase.h"

namespace stoker::analysis {

/// For each of a training thread's phases, whether it is a forward or a fetch of evaluation.
///
/// A forward without gradients is not enough: teachers, target networks and frozen backbones run so
/// in every step. It is evaluation if the trained model was switched to `eval()` for it, or if it
/// happens only now and then. In a job that trains nothing, nothing is evaluation.
std::vector<bool> find_evaluation(std::span<const Phase> phases);

/// From the first to the last phase of each unbroken run of evaluation, metrics code included.
std::vector<Interval> evaluation_stretches(std::span<const Phase> phases,
                                           const std::vector<bool>& evaluation);

}  // namespace stoker::analysis
