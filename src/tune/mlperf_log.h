#pragma once

// MLPerf Training's logs, plain or compressed.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace stoker::tune {

struct ScoredRun {
  std::string path;
  std::optional<std::string> benchmark;
  std::string status;  ///< "success", "aborted", or "incomplete" where its end is not there.
  std::optional<double> seconds;
};

/// Whether it is, or is a folder of, logs with MLPerf's lines.
bool has_mlperf_logs(const std::filesystem::path& path);
std::vector<std::filesystem::path> mlperf_logs_in(const std::filesystem::path& folder);

/// Throws `Error` if it is no such log.
std::vector<ScoredRun> read_mlperf_log(const std::filesystem::path& file);

/// By which MLPerf's review multiplied the result of the logs in `folder`. Throws `Error`.
double scaling_factor_in(const std::filesystem::path& folder);

}  // namespace stoker::tune
