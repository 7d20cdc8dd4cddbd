#pragma once

// Time to accuracy, by the rules of MLPerf Training.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "compare/comparison.h"
#include "tune/goal.h"
#include "tune/mlperf_log.h"

namespace stoker::tune {

struct Score {
  std::vector<ScoredRun> runs;
  std::optional<double> result_seconds;
  std::string note;  ///< How the result came about, or why there is none.
};

/// Of logs, recordings, and folders of either. A recording's time runs from its first step to where
/// its `stoker.metric` meets the goal or, without one, to its last. Throws `Error`.
std::vector<ScoredRun> read_runs(const std::vector<std::filesystem::path>& paths,
                                 const std::optional<Goal>& goal);

Score score(std::vector<ScoredRun> runs);

/// By the runs that converged. Throws `Error` if a side has none.
compare::Comparison compare_scores(const std::vector<ScoredRun>& before,
                                   const std::vector<ScoredRun>& after);

}  // namespace stoker::tune
