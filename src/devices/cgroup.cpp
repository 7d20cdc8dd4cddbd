#include "devices/cgroup.h"

#include <string>

#include "base/files.h"
#include "base/text.h"
#include "devices/kernel_files.h"

namespace stoker::devices {
namespace {

namespace fs = std::filesystem;

// Version 1 spells "no limit" as a number near 2^63.
constexpr double kNoMemoryLimit = 1e18;

/// The process's own group first.
std::vector<fs::path> groups_with(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> groups;
  const std::string memberships = read_or_empty(root / "proc/self/cgroup");
  for (const std::string_view line : lines_of(memberships)) {  // "id:controllers:path"
    const std::string controllers{before(after(line, ":"), ":")};
    if (!controllers.empty() && !contains("," + controllers + ",", "," + controller + ","))
      continue;
    const fs::path mount = root / "sys/fs/cgroup" / (controllers.empty() ? "" : controller);
    // In a container the path may be the host's while only its end is mounted, so all are tried.
    for (fs::path group = fs::path{after(after(line, ":"), ":")}.relative_path();;
         group = group.parent_path()) {
      groups.push_back(mount / group);
      if (group.empty()) break;
    }
  }
  return groups;
}

/// Version 2's file, or else version 1's.
std::optional<double> setting(const fs::path& group, const char* file, const char* older_file,
                              std::size_t word = 0) {
  const std::string text = read_or_empty(group / file);
  return text.empty() ? word_number(read_or_empty(group / older_file)) : word_number(text, word);
}

}  // namespace

Cgroup read_cgroup(const fs::path& root) {
  Cgroup found;
  for (const fs::path& group : groups_with(root, "cpu")) {
    // "max" in version 2, and -1 in version 1, mean no limit.
    const double quota = setting(group, "cpu.max", "cpu.cfs_quota_us").value_or(0);
    const double period =
        quota > 0 ? setting(group, "cpu.max", "cpu.cfs_period_us", 1).value_or(0) : 0;
    if (period <= 0 || (found.cpu_quota && *found.cpu_quota <= quota / period)) continue;
    const std::string statistics = read_or_empty(group / "cpu.stat");
    found.cpu_quota = quota / period;
    found.periods = number_after(statistics, "nr_periods");
    found.throttled_periods = number_after(statistics, "nr_throttled");
  }
  for (const fs::path& group : groups_with(root, "memory")) {
    const std::optional<double> limit = setting(group, "memory.max", "memory.limit_in_bytes");
    if (!limit || *limit >= found.memory_limit_bytes.value_or(kNoMemoryLimit)) continue;
    found.memory_limit_bytes = limit;
    found.memory_used_bytes = setting(group, "memory.current", "memory.usage_in_bytes");
  }
  return found;
}

}  // namespace stoker::devices
