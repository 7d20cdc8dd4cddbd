#pragma once

// What writing the next data set costs the reading of this one.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

namespace stoker::storage {

inline constexpr double kHarmlessCost = 0.02;

struct IngestTrial {
  std::int64_t block_bytes = 0;
  std::optional<double> limit;  ///< In bytes a second, as the next is.
  double written = 0;
  double cost = 0;  ///< The part of the load's pace that it took; below zero by chance.
  int rounds = 0;
};

struct Ingest {
  bool of_job = false;
  std::vector<IngestTrial> trials;
  std::optional<IngestTrial> best;  ///< The fastest that was harmless.
  std::optional<double> noise;      ///< By how much two readings without a writer usually differ.
  bool is_complete = false;
};

/// Does the work that is to be spared for a while, and gives its pace. Nothing once it cannot.
using Load = std::function<std::optional<double>()>;

struct IngestPlan {
  std::filesystem::path scratch;
  std::vector<std::int64_t> blocks;
  std::vector<double> limits;  ///< Without any: unlimited, and then halved until it is harmless.
};

/// Each trial stands between two readings without a writer. Throws `Error` if it cannot write.
Ingest measure_ingest(const IngestPlan& plan, const Load& load,
                      const std::function<void(const IngestTrial&)>& tried);

/// `measure_ingest` with a job as the load. It is run once, with `data` kept cold, and then ended.
Ingest measure_ingest_on_job(const IngestPlan& plan, const std::vector<std::string>& words,
                             const std::filesystem::path& data,
                             const std::filesystem::path& results, Duration window,
                             const std::function<void(const IngestTrial&)>& tried);

}  // namespace stoker::storage
