#pragma once

#include <optional>
#include <string>
#include <vector>

#include "changes/change.h"
#include "replay/run.h"

namespace stoker::replay {

/// What takes most of a step's critical path.
struct Bottleneck {
  Activity activity = Activity::kUnexplained;
  double share = 0;
};

/// A speed-up is old time over new time for the same samples.
struct Prediction {
  double speedup = 1;
  double low = 1;
  double high = 1;
  Duration step_before{};  ///< With a step's share of evaluation and of the first batch.
  Duration step_after{};
  double samples = 1;        ///< How many times as many a rank's step then holds.
  double loading_share = 0;  ///< Of the critical path then.
  Bottleneck left;
  bool lacks_cores =
      false;  ///< The step is as long as its cores need for the loop and the workers.
  std::vector<std::string> assumptions;  ///< Why the range is as wide as it is.
};

/// The first reason for which `changes` have no prediction.
std::optional<std::string> obstacle_to(const ReplayedRun& run, const changes::Changes& changes);

/// Nothing if there is an obstacle.
std::optional<Prediction> predict(const ReplayedRun& run, const changes::Changes& changes);

/// `alone`, the prediction for `changes`, less what `others` would save as well. Its range still
/// reaches up to all of it.
Prediction beside(const ReplayedRun& run, Prediction alone, const changes::Changes& changes,
                  const changes::Changes& others);

/// The likely speed-up alone, in a fifth of the time; 1 if there is an obstacle.
double likely_speedup(const ReplayedRun& run, const changes::Changes& changes);

}  // namespace stoker::replay
