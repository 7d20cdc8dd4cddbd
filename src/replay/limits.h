#pragma once

// What an input cannot say about a change.

#include <optional>
#include <string>

#include "changes/change.h"
#include "replay/run.h"

namespace stoker::replay {

/// Why the change has no prediction for this run, if it has none.
std::optional<std::string> obstacle_to(const ReplayedRun& run, const changes::Changes& all,
                                       const changes::Change& change);

/// What its prediction rests on that the run did not measure; nothing if the run shows it all.
std::optional<std::string> assumption_of(const ReplayedRun& run, const changes::Change& change);

}  // namespace stoker::replay
