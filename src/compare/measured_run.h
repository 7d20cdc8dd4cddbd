#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "diagnose/diagnosis.h"

namespace stoker::compare {

/// What is kept of one run to set it beside others. Times are one rank's, for a mean steady step
/// with its share of evaluation.
struct MeasuredRun {
  std::string path;
  Format format = Format::kStoker;
  std::vector<Warning> warnings;
  std::size_t steps = 0;
  int ranks = 1;                  ///< Of the job, whether or not all are in the input.
  double step_seconds = 0;        ///< Zero without steps.
  std::optional<double> samples;  ///< In a step of the whole job.
  double drift = 0;               ///< See `Cost`.
  std::map<std::string, double> phases;
  std::map<std::string, double> gpu;
  std::map<std::string, double> kernels;
  std::map<std::string, double> findings;  ///< The time that each loses.
};

/// Throws `Error` if it cannot be read or has no steps. `whole` gets all that was found.
MeasuredRun measure(const std::filesystem::path& path, const analysis::Request& request,
                    replay::ReplayedRun* whole = nullptr);

/// The recordings directly inside `path` if it is a folder of them, oldest first; else itself.
std::vector<std::filesystem::path> runs_at(const std::filesystem::path& path);

}  // namespace stoker::compare
