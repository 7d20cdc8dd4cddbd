#pragma once

// Ways to cut a training thread's time into steps. Each takes its phases without evaluation, in the
// order of their ends, and gives steps in order; none if that way does not apply.

#include <span>
#include <vector>

#include "model/phase.h"

namespace stoker::analysis {

/// A step ends when the optimizer has stepped. Several optimizers in one turn of the loop close
/// one.
std::vector<Interval> steps_by_updates(std::span<const Phase> phases);

/// For loops that update their weights by hand.
std::vector<Interval> steps_by_backward(std::span<const Phase> phases);

/// For inference from a DataLoader: a step is a batch.
std::vector<Interval> steps_by_batches(std::span<const Phase> phases);

/// For other inference: a step is a call of the module that is called most.
std::vector<Interval> steps_by_forward(std::span<const Phase> phases);

/// Sorted, with each ending no later than the next begins, and repeats dropped.
std::vector<Interval> without_overlap(std::vector<Interval> times);

}  // namespace stoker::analysis
