#pragma once

// Finds where things end in JSON text that may be cut off or broken, which a parser will not say.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace stoker::import {

constexpr bool is_space(char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; }

/// The first position from `at` on that is not white space, or the text's size.
constexpr std::size_t skip_space(std::string_view text, std::size_t at) {
  while (at < text.size() && is_space(text[at])) ++at;
  return at;
}

constexpr std::string_view without_byte_order_mark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

struct Extent {
  enum class Status : std::uint8_t { kWhole, kUnfinished, kBroken, kTooDeep };

  Status status;
  std::size_t size = 0;  ///< If whole.
};

/// Of the value that `text` begins with. Checks only that strings and brackets close.
Extent extent_of_value(std::string_view text);

/// The last comma that seems to stand between two events. It may turn out to be inside one.
std::optional<std::size_t> last_comma_between_objects(std::string_view text);

/// Where the broken event that `text` begins with ends: after the first brace that is followed by
/// another event or by the end of the list.
std::optional<std::size_t> end_of_broken_event(std::string_view text, bool text_is_all);

/// `event` with its name escaped as its writer should have done; nothing if no name is found.
std::optional<std::string> with_name_escaped(std::string_view event);

/// `event` with whatever is unprintable, or not UTF-8, replaced, and stray backslashes too.
std::string with_plain_bytes(std::string_view event);

/// `event` up to its "args", closed again; nothing if it has none.
std::optional<std::string> without_args(std::string_view event);

}  // namespace stoker::import
