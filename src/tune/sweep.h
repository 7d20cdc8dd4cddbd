#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tune/sweep_table.h"
#include "tune/trial.h"

namespace stoker::tune {

struct SweepRequest {
  /// The command, how long a cell trains, and how it is measured.
  TrialPlan plan;
  std::filesystem::path folder;
  std::vector<std::int64_t> batches;
  bool doubles = false;  ///< From the only batch on, until one does not run.
  std::vector<std::string> precisions;
  /// The flags that `plan` was made from, for a sweep of one cell and to know a sweep again.
  std::vector<std::string> flags;
  std::optional<std::vector<std::string>> slurm;  ///< Options of sbatch, if cells are its jobs.
};

/// Runs the cells that the folder does not have yet. Throws `Error` if it holds another sweep.
SweepTable sweep(const SweepRequest& request, const Progress& progress);

}  // namespace stoker::tune
