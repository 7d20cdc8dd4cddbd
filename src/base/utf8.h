#pragma once

#include <string>
#include <string_view>

namespace stoker {

/// `text` with "?" for each byte that is not UTF-8.
std::string valid_utf8(std::string_view text);

/// `text` with "?" for control characters, text-direction marks and bytes that are not UTF-8, so
/// that a name from an input cannot steer the terminal.
std::string printable(std::string_view text);

void append_utf8(std::string& text, char32_t code);

}  // namespace stoker
