#pragma once

// A cell's text, as nvidia-smi or a spreadsheet spells it.

#include <optional>
#include <string_view>

namespace stoker::usage::smi {

std::string_view trimmed(std::string_view text);

/// "85 %", "631,95 W". Nothing for "[N/A]" and the like.
std::optional<float> number_in(std::string_view cell);
/// "19818 MiB", "19,818". A number alone is in `unit`, and without that in MiB.
std::optional<float> bytes_in(std::string_view cell, std::string_view unit = {});

/// Seconds since 1970. "3/4/2026" may be either of two days, so there are two readings.
struct Stamp {
  std::optional<double> month_first;
  std::optional<double> day_first;
  bool has_date = true;
};

/// Both readings are empty if it is no time.
Stamp stamp_in(std::string_view cell);

}  // namespace stoker::usage::smi
