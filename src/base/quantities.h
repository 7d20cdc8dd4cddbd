#pragma once

// Amounts as people type and read them. `what` names the flag or key in the `Error` that each may
// throw.

#include <string>
#include <string_view>

#include "base/time.h"

namespace stoker {

/// "90", "90s", "5m", "1.5 h", "1h30m", "2 days". A bare number is seconds.
Duration parse_duration(std::string_view text, std::string_view what);

/// "200MB", "1.5 GiB", "200m", "200MB/s". Without an "i", a prefix is decimal.
double parse_bytes(std::string_view text, std::string_view what);

/// From here on, three digits round to the next unit.
inline constexpr double kNextUnit = 999.5;
std::string three_digits(double number);
/// With a decimal prefix: "105 MB", "1.20 TFLOP/s".
std::string spell_amount(double amount, std::string_view unit);

/// "10.0 GiB", which is how a GPU's memory is shown everywhere else.
std::string gibibytes(double bytes);

}  // namespace stoker
