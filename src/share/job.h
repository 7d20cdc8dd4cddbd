#pragma once

#include <sys/types.h>

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_map.h"
#include "devices/processes.h"

namespace stoker::sharing {

/// Whole GPUs, or a part of one.
struct Ask {
  double gpus = 1;
  std::optional<double> memory_bytes;  ///< In place of `gpus`.

  [[nodiscard]] bool is_whole() const { return !memory_bytes && gpus >= 1; }
  [[nodiscard]] std::size_t devices() const {
    return is_whole() ? static_cast<std::size_t>(gpus) : 1;
  }
  /// On each device, of which so much is usable.
  [[nodiscard]] double bytes_of(double usable) const {
    return memory_bytes.value_or(std::floor(std::min(gpus, 1.0) * usable));
  }
};

/// A job's place on one device.
struct Grant {
  std::string uuid;
  std::string label;
  double bytes = 0;
  double gpus = 0;               ///< What it counts as, for quotas.
  double unexplained_bytes = 0;  ///< In use then, by no process that could be seen.
};

enum class JobState : std::uint8_t {
  kWaiting,
  kRunning,
  kDone,
  kFailed,
  kCancelled,
  kKilled,
  kLast = kKilled
};

inline constexpr EnumMap<JobState, std::string_view> kJobStateNames{
    {"waiting", "running", "done", "failed", "cancelled", "killed"}};

/// Times are Unix seconds.
struct QueuedJob {
  std::int64_t id = 0;
  uid_t uid = 0;
  std::string user;
  std::string command;  ///< Without secrets.
  std::string directory;
  Ask ask;
  int priority = 0;
  double submitted = 0;
  JobState state = JobState::kWaiting;
  bool is_cancelled = false;
  bool is_asleep = false;  ///< It waits, but has stopped asking, as after Ctrl-Z.
  std::vector<Grant> grants;
  bool borrows = false;
  std::optional<double> started;
  std::optional<double> ended;
  std::optional<double> exited;    ///< Its command did. Processes that it left may hold the share.
  std::optional<int> exit_status;  ///< As a shell reports it.
  devices::ProcessId submitter;
  devices::ProcessId process;
  std::optional<double> mean_sharers;  ///< Jobs on its GPU, itself included, over its time.
  std::optional<double> slowdown;      ///< Against an earlier run alone.

  // Worked out when the queue is looked at.
  std::string reason;     ///< Why it waits.
  std::size_t place = 0;  ///< How many that do not fit come before it.
  std::optional<double> used_bytes;

  [[nodiscard]] bool is_live() const { return state <= JobState::kRunning; }
};

}  // namespace stoker::sharing
