#pragma once

// What the writer and the reader of a history share.

#include <array>
#include <cstdint>
#include <filesystem>

#include "sqlite/database.h"

namespace stoker::monitor {

inline constexpr std::int64_t kHistoryFormat = 1;
inline constexpr std::int64_t kHistoryApplication = 0x53544B48;  // "STKH".

/// Every sample is added to one row of each of these.
struct RollUp {
  std::int64_t span;
  double kept_seconds;
};
inline constexpr std::array kRollUps{RollUp{5, 6 * 3600}, RollUp{60, 14 * 86400},
                                     RollUp{3600, 1e12}};

/// Those of `usage::Tally` that add up, in its order.
inline constexpr std::array kSummedColumns{"working",        "starved", "held_idle",       "hung",
                                           "free",           "unknown", "percent_seconds", "joules",
                                           "powered_seconds"};

/// With `create`, an absent or empty file becomes a history. Throws `Error`.
sqlite::Database open_history(const std::filesystem::path& file, bool create);

}  // namespace stoker::monitor
