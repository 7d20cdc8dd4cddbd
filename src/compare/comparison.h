#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compare/estimate.h"
#include "compare/measured_run.h"

namespace stoker::compare {

struct Side {
  struct Run {
    std::string path;
    double seconds = 0;  ///< For one of the comparison's `unit`.
  };
  std::vector<Run> runs;
  std::optional<double> step_seconds;
  std::optional<double> samples_per_second;
};

/// A phase, a kernel or a finding: its time for the samples of one step before. Nothing on a side
/// that does not have it.
struct Move {
  std::string name;
  std::optional<double> before;
  std::optional<double> after;

  [[nodiscard]] double change() const { return after.value_or(0) - before.value_or(0); }
};

struct Comparison {
  Estimate estimate;
  std::string_view unit;  ///< "sample", "step" or "run".
  Side before;
  Side after;
  /// The largest change first.
  std::vector<Move> phases;
  std::vector<Move> gpu;
  std::vector<Move> kernels;
  std::vector<Move> findings;
  std::vector<Warning> warnings;

  /// Whether it is slower beyond doubt, and by more than this in the estimate.
  [[nodiscard]] bool is_slower_by(double percent) const {
    return estimate.verdict == Verdict::kSlower && 1 / estimate.speedup > 1 + (percent / 100);
  }
};

Comparison compare_runs(const std::vector<MeasuredRun>& before,
                        const std::vector<MeasuredRun>& after);

}  // namespace stoker::compare
