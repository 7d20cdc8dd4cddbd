#pragma once

#include <filesystem>
#include <optional>

namespace stoker::devices {

/// The cores' worth of time that this process's cgroup, or one above it, allows. Nothing if no
/// limit is set. Reads cgroups of both versions, below `root`.
std::optional<double> cpu_quota(const std::filesystem::path& root = "/");

}  // namespace stoker::devices
