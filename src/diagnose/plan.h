#pragma once

#include <span>
#include <vector>

#include "diagnose/finding.h"

namespace stoker::diagnose {

/// A gain under this is hard to measure, and not worth a user's reading.
inline constexpr double kLeastSpeedup = 1.02;

struct PlanStep {
  std::string_view id;
  Sentence fix;
  replay::Prediction so_far;  ///< With all the steps before it.
};

/// `findings` in their order, as far as each adds to those before it. One that is worth nothing
/// today has its place once the others have uncovered it.
std::vector<PlanStep> make_plan(const replay::ReplayedRun& run, std::span<const Finding> findings);

}  // namespace stoker::diagnose
