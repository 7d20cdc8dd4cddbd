#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_map.h"

namespace stoker::doctor {

enum class Status : std::uint8_t {
  kOk,
  kAbsent,   ///< The machine does not have it, which is no fault.
  kProblem,  ///< Something that it has will not be recorded.
  kLast = kProblem,
};

inline constexpr EnumMap<Status, std::string_view> kStatusNames{{"ok", "absent", "problem"}};

struct Check {
  std::string id;
  Status status = Status::kOk;
  std::string detail;
  std::string remedy;
};

/// Records a small job with this interpreter, and judges by what the recording holds.
std::vector<Check> check_recording(const std::string& python);
std::vector<Check> check_machine();

}  // namespace stoker::doctor
