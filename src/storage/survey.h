#pragma once

// All that `stoker storage` measures.

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "storage/feeding.h"
#include "storage/ingest.h"
#include "storage/writing.h"

namespace stoker::storage {

/// In a folder of results, and in the recording that the test was made like.
inline constexpr const char* kResultName = "storage.json";

struct Questions {
  std::filesystem::path data;
  std::vector<int> readers;  ///< Without any, they double until more no longer help.
  std::optional<bool> shuffled;
  std::optional<std::int64_t> block_bytes;
  std::optional<Duration> time;  ///< Of one reading.
  std::filesystem::path like;
  std::string rate;
  std::optional<double> sample_bytes;
  int gpus = 1;
  std::optional<std::int64_t> checkpoint_bytes;  ///< Zero for no such test.
  bool ingest = false;
  IngestPlan plan;
  std::vector<std::string> job;
  std::function<std::filesystem::path()> results;  ///< For the job's recording and output.
};

struct Survey {
  std::filesystem::path folder;
  std::filesystem::path scratch;
  std::size_t files = 0;
  std::int64_t bytes = 0;
  Pattern pattern;
  std::optional<double> cached_at_start;
  std::optional<double> cache_bytes;  ///< What memory there is for it.
  std::vector<Reading> cold;
  std::vector<Reading> warm;  ///< With the same readers.
  std::optional<Demand> demand;
  std::optional<Feeding> feeding;
  std::optional<CheckpointWrite> checkpoint;
  std::optional<Ingest> ingest;
  std::vector<Warning> warnings;
};

struct SurveyObserver {
  std::function<void(const Reading& cold, const Reading& warm)> read;
  std::function<void(const IngestTrial&)> tried;
};

/// After Ctrl-C it gives what is known, if anything is. Throws `Error`.
Survey survey(Questions questions, const SurveyObserver& observer);

}  // namespace stoker::storage
