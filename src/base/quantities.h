#pragma once

// Amounts as people type them. `what` names the flag or key in the `Error` that each may throw.

#include <string>
#include <string_view>

#include "base/time.h"

namespace stoker {

/// "90", "90s", "5m", "1.5 h", "1h30m", "2 days". A bare number is seconds.
Duration parse_duration(std::string_view text, std::string_view what);

/// "200MB", "1.5 GiB", "200m", "200MB/s". Without an "i", a prefix is decimal.
double parse_bytes(std::string_view text, std::string_view what);

/// "10.0 GiB", which is how a GPU's memory is shown everywhere else.
std::string gibibytes(double bytes);

}  // namespace stoker
