#include "devices/cgroup.h"

#include <algorithm>
#include <fstream>
#include <string>

#include "base/text.h"

namespace stoker::devices {
namespace {

namespace fs = std::filesystem;

std::optional<double> quota_in(const fs::path& group) {
  double quota = 0;
  double period = 0;
  // "max" in version 2, and -1 in version 1, mean no limit.
  if (!(std::ifstream{group / "cpu.max"} >> quota >> period)) {
    std::ifstream{group / "cpu.cfs_quota_us"} >> quota;
    std::ifstream{group / "cpu.cfs_period_us"} >> period;
  }
  return quota > 0 && period > 0 ? std::optional{quota / period} : std::nullopt;
}

}  // namespace

std::optional<double> cpu_quota(const fs::path& root) {
  std::optional<double> lowest;
  std::ifstream memberships{root / "proc/self/cgroup"};
  for (std::string line; std::getline(memberships, line);) {  // "id:controllers:path"
    const std::string controllers{before(after(line, ":"), ":")};
    if (!controllers.empty() && !contains("," + controllers + ",", ",cpu,")) continue;
    const fs::path mount = root / "sys/fs/cgroup" / (controllers.empty() ? "" : "cpu");
    // In a container the path may be the host's while only its end is mounted, so all are tried.
    for (fs::path group = fs::path{after(after(line, ":"), ":")}.relative_path();;
         group = group.parent_path()) {
      if (const std::optional<double> quota = quota_in(mount / group))
        lowest = std::min(*quota, lowest.value_or(*quota));
      if (group.empty()) break;
    }
  }
  return lowest;
}

}  // namespace stoker::devices
