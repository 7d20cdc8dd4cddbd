#pragma once

#include <string>
#include <string_view>

namespace stoker {

/// `text` as sound UTF-8, with "?" for each byte that is not and for each character that `unwanted`
/// picks.
std::string with_replaced(std::string_view text, bool (*unwanted)(char32_t));

inline std::string valid_utf8(std::string_view text) {
  return with_replaced(text, [](char32_t) { return false; });
}

}  // namespace stoker
