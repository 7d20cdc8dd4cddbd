#pragma once

// What `stoker run` tells the job's processes.

#include <cstdint>
#include <string_view>

#include "base/enum_map.h"

namespace stoker::wire {

/// The recording's folder.
inline constexpr const char* kFolderVariable = "STOKER_RECORDING";
/// One of `kDetailNames`.
inline constexpr const char* kDetailVariable = "STOKER_DETAIL";

/// When the GPU is traced.
enum class Detail : std::uint8_t { kWindows, kAll, kRequested, kNone, kLast = kNone };

inline constexpr EnumMap<Detail, std::string_view> kDetailNames{
    {"windows", "all", "requested", "none"}};

constexpr Detail detail_named(std::string_view name) {
  for (const Detail detail : kEvery<Detail>) {
    if (kDetailNames[detail] == name) return detail;
  }
  return Detail::kWindows;
}

}  // namespace stoker::wire
