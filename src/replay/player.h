#pragma once

#include <vector>

#include "replay/moment.h"
#include "replay/setting.h"

namespace stoker::replay {

/// All times are a mean step's.
struct Played {
  struct OfRank {
    Nanos busy = 0;  ///< The training thread, not counting its waits.
    Nanos fetching = 0;
    Nanos worker_cpu = 0;
  };

  Nanos step = 0;
  CriticalPath path;  ///< Only if it was asked for.
  std::vector<OfRank> ranks;
};

/// Plays the scene's steps over and over, as a long job would, and times them once its queues have
/// filled.
Played play(const Scene& scene, const Scenario& scenario, bool with_path = false);

/// Fills in how long workers took for each batch. One that the loop waited for was done when the
/// wait ended. One that was ready took the usual time, or as long as there had been.
void learn_making(Scene& scene);

}  // namespace stoker::replay
