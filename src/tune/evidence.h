#pragma once

// What python/stoker_hooks/trial leaves behind.

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/phase.h"

namespace stoker::tune {

/// One run through a loader.
struct Pass {
  std::string dataset;
  std::vector<std::int64_t> indices;
  std::vector<std::int64_t> contents;  ///< A fingerprint of each of its first batches.
  bool complete = false;
};

struct RankEvidence {
  std::vector<double> losses;  ///< Of each backward; NaN for one that was not finite.
  std::map<std::string, std::vector<Pass>> loaders;
};

struct Evidence {
  std::map<int, RankEvidence> ranks;
  std::size_t world = 1;
  std::size_t turns = 0;    ///< Backward calls, or batches in a job that has none.
  std::size_t stopped = 0;  ///< Ranks that had had enough.
  std::size_t updates = 0;  ///< These two are of our gradient scaler.
  std::size_t skipped = 0;
  std::size_t draws = 0;           ///< Batches that were seen to use a random generator,
  std::size_t repeated_draws = 0;  ///< and to begin from a state that another had begun from.
  double batch_bytes = 0;
  std::map<std::string, std::optional<Site>> applied;
  std::map<std::string, std::string> refused;
  std::optional<std::string> gpu;
  std::optional<double> gpu_bytes;
  std::optional<double> gpu_peak_bytes;
};

/// The files of the processes that have ended or stopped.
std::vector<std::filesystem::path> notes_in(const std::filesystem::path& folder);

Evidence read_evidence(const std::filesystem::path& folder);

/// Why its numbers are no training at all: a loss that is not finite, or mostly skipped updates.
std::optional<std::string> numerical_fault(const Evidence& evidence);

}  // namespace stoker::tune
