#pragma once

#include <span>

#include "replay/script.h"

namespace stoker::replay {

/// What a rank does in a mean step by itself. Data is the making of its batches, and the
/// unexplained is how late it begins.
Times own_costs(const Script& script);

/// The mean of those of the scene's ranks that are not in `except`.
Times usual_costs(const Scene& scene, std::span<const int> except);

/// Of the whole job, whether or not all are in the input.
double gpus_of_job(const Script& script);

}  // namespace stoker::replay
