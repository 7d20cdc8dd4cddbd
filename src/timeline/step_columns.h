#pragma once

#include <optional>
#include <vector>

#include "analysis/analysed_rank.h"

namespace stoker::timeline {

/// Consecutive steps, summed.
struct StepColumn {
  std::size_t first = 0;
  std::size_t count = 0;
  Interval time;
  Duration duration{};
  EnumMap<PhaseKind, Duration> phases;
  Duration waiting{};  ///< In communication.
  Duration gpu_busy{};
  Duration gpu_seen{};  ///< Of all the rank's GPUs, the time that was recorded.
  bool steady = true;
};

/// The whole run in about `most` columns, or in one a step if that takes fewer.
std::vector<StepColumn> step_columns(const analysis::AnalysedRank& analysed, std::size_t most);

/// Steady steps that took well over the median, the slowest first.
std::vector<const analysis::Step*> slow_steps(const analysis::AnalysedRank& analysed,
                                              std::size_t most);

/// A steady step of about the median length, with its GPU work if any step has that.
const analysis::Step* typical_step(const analysis::AnalysedRank& analysed);

}  // namespace stoker::timeline
