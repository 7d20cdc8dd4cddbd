#pragma once

#include "model/rank.h"

namespace stoker::import {

/// Gives a sealed rank from a trace what a recording states outright: the training thread, its
/// phases, its loaders and the profiler's step markers. It goes by the names that PyTorch gives its
/// operators, annotations and Python functions.
void find_training_loop(Rank& rank);

}  // namespace stoker::import
