#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/utf8.h"
#include "report/terminal/style.h"

namespace stoker::report {

/// In characters, leaving out the sequences that `Style` adds.
std::size_t width_of(std::string_view text);

/// At most `width` characters, ending in "..." if it was longer.
std::string shortened(std::string_view text, std::size_t width);

/// `words` after `lead`, joined by `space`, in lines that are indented as far as the lead is long.
std::string fill(std::string_view lead, const std::vector<std::string>& words,
                 std::string_view space, std::size_t width);

/// `fill` for running text, which is made printable.
std::string paragraph(std::string_view lead, std::string_view text, std::size_t width);

std::string error_text(const Error& error, const Style& style);
/// Warnings of one kind, as from hundreds of ranks, are cut to the first few.
std::string warnings_text(const std::vector<Warning>& warnings, const Style& style);

}  // namespace stoker::report
