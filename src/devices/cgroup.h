#pragma once

// The limits on this process. They come from its cgroup and those above it, of both versions.

#include <filesystem>
#include <optional>

namespace stoker::devices {

struct Cgroup {
  std::optional<double> cpu_quota;  ///< In cores. This and the memory limit are none if unset.
  std::optional<double> periods;    ///< So far, of the group that sets the quota,
  std::optional<double> throttled_periods;  ///< and those of them in which it ran out.
  std::optional<double> memory_limit_bytes;
  std::optional<double> memory_used_bytes;  ///< By the group that sets the limit, cache included.
};

Cgroup read_cgroup(const std::filesystem::path& root = "/");

}  // namespace stoker::devices
