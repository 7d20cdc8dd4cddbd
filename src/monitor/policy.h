#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_map.h"

namespace stoker::monitor {

enum class Condition : std::uint8_t { kIdle, kHung, kOverQuota, kHot, kLast = kHot };

inline constexpr EnumMap<Condition, std::string_view> kConditionNames{
    {"idle", "hung", "over-quota", "hot"}};

/// Every policy writes a line to the log, and does what else it names.
struct Policy {
  std::string name;
  Condition when = Condition::kIdle;
  double for_seconds = 0;
  std::optional<double> limit;  ///< Degrees, or GPUs for one user.
  std::vector<std::string> except_users;
  std::string webhook;
  std::vector<std::string> command;
  bool end_job = false;
  double grace_seconds = 300;  ///< From the warning to the end.
  bool dry_run = false;
};

/// Throws `Error`, with the line.
std::vector<Policy> read_policies(const std::filesystem::path& file);

}  // namespace stoker::monitor
