#pragma once

#include "replay/player.h"

namespace stoker::replay {

/// A mean step of the whole run: what was played, held to what the cores can give, with its share
/// of what lies outside the scripts.
struct StepTime {
  Nanos whole = 0;
  Nanos steady = 0;  ///< Without evaluation and the first batch, as `steps.mean_us` is.
  bool lacks_cores = false;
  CriticalPath path;  ///< Adds up to `whole`, if it was asked for.
};

/// `unchanged` is the scene played with no change.
StepTime time_step(const Scene& scene, const Scenario& scenario, const Played& unchanged,
                   bool with_path = false);

/// The least that a step can take while the rank's workers share its cores.
Nanos bound_by_cores(const Script& script, const Setting& setting, const Played::OfRank& played);

/// The rank's cores that its model leaves; nothing if they are not known.
std::optional<double> free_cores(const Script& script, const Setting& setting);

}  // namespace stoker::replay
