#pragma once

// A cell's number, as nvidia-smi or a spreadsheet spells it.

#include <optional>
#include <string_view>

namespace stoker::usage::smi {

std::string_view trimmed(std::string_view text);

/// With any characters of `also` among them.
std::string_view leading_digits(std::string_view text, std::string_view also = {});
/// With `groups`, a mark before exactly three digits parts thousands.
std::optional<double> decimal_in(std::string_view cell, bool groups);

/// "85 %", "631,95 W". Nothing for "[N/A]" and the like.
std::optional<float> number_in(std::string_view cell);
/// "19818 MiB", "19,818". A number alone is in `unit`, and without that in MiB.
std::optional<float> bytes_in(std::string_view cell, std::string_view unit = {});

}  // namespace stoker::usage::smi
