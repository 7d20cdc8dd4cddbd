#pragma once

// The logs that people keep of nvidia-smi: --query-gpu as CSV, -q -x, and dmon.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "usage/account.h"

namespace stoker::usage {

/// What a log may not say of itself.
struct LogHints {
  std::string columns;  ///< As given to --query-gpu.
  std::optional<double> interval_seconds;
  std::optional<int> gpus;  ///< How many rows make one round, where no column names the GPU.
  double idle_below = kIdleBelowPercent;
};

/// Logs of one GPU are joined, and time that two of them cover counts once. Throws `Error`.
Account read_logs(const std::vector<std::filesystem::path>& files, const LogHints& hints);

}  // namespace stoker::usage
