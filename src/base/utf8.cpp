#include "base/utf8.h"

#include <array>
#include <bit>

namespace stoker {
namespace {

struct Character {
  char32_t code = 0;
  std::size_t size = 0;  // Zero if the bytes are not a character.
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1};
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size < 2 || size > 4 || text.size() < size) return {};
  char32_t code = lead & (0x7FU >> size);
  for (const char next : text.substr(1, size - 1)) {
    const auto byte = static_cast<unsigned char>(next);
    if ((byte & 0xC0U) != 0x80U) return {};
    code = (code << 6U) | (byte & 0x3FU);
  }
  constexpr std::array<char32_t, 5> kLeastOfSize{0, 0, 0x80, 0x800, 0x10000};
  const bool sound =
      code >= kLeastOfSize[size] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
  return sound ? Character{code, size} : Character{};
}

bool steers_terminal(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x202A && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string with_replaced(std::string_view text, bool (*unwanted)(char32_t)) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const auto [code, size] = first_character(text);
    result += size == 0 || unwanted(code) ? "?" : text.substr(0, size);
    text.remove_prefix(size == 0 ? 1 : size);
  }
  return result;
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  return with_replaced(text, [](char32_t) { return false; });
}

void append_utf8(std::string& text, char32_t code) {
  const unsigned following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const unsigned lead = following == 0 ? 0 : 0xFF80U >> following;
  text += static_cast<char>(lead | (code >> (6 * following)));
  for (unsigned i = following; i-- > 0;)
    text += static_cast<char>(0x80U | ((code >> (6 * i)) & 63U));
}

std::string printable(std::string_view text) { return with_replaced(text, steers_terminal); }

}  // namespace stoker
