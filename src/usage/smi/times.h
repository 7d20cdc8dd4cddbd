#pragma once

// A cell's date and time, as nvidia-smi or a spreadsheet spells them.

#include <optional>
#include <string_view>

namespace stoker::usage::smi {

/// Seconds since 1970. "3/4/2026" may be either of two days, so there are two readings.
struct Stamp {
  std::optional<double> month_first;
  std::optional<double> day_first;
  bool has_date = true;
};

/// Both readings are empty if it is no time.
Stamp stamp_in(std::string_view cell);

}  // namespace stoker::usage::smi
