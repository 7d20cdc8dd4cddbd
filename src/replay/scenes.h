#pragma once

#include <vector>

#include "replay/script.h"

namespace stoker::replay {

/// Joins the ranks whose collectives can be matched. A rank whose partners are not in the input
/// keeps its collectives as long as they were, and is a scene by itself; so is each further window
/// of a rank. `scripts` are by rank, and then by time.
std::vector<Scene> make_scenes(std::vector<Script> scripts);

}  // namespace stoker::replay
