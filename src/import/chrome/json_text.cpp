#include "import/chrome/json_text.h"

#include <algorithm>
#include <array>

#include "import/limits.h"

namespace stoker::import {
namespace {

using Status = Extent::Status;
constexpr std::size_t kNone = std::string_view::npos;

constexpr std::array<std::string_view, 9> kEventKeys{R"("ph")",  R"("cat")",  R"("name")",
                                                     R"("pid")", R"("tid")",  R"("ts")",
                                                     R"("dur")", R"("args")", R"("id")"};

/// Walks over expected tokens, and the white space before each.
class Cursor {
 public:
  Cursor(std::string_view text, std::size_t at) : text_(text), at_(at) {}

  bool take(std::string_view token) {
    const std::size_t start = skip_space(text_, at_);
    if (!text_.substr(start).starts_with(token)) return false;
    at_ = start + token.size();
    return true;
  }
  bool take_event_key() {
    return std::ranges::any_of(kEventKeys, [&](std::string_view key) { return take(key); }) &&
           take(":");
  }
  [[nodiscard]] bool at_end() const { return skip_space(text_, at_) == text_.size(); }
  [[nodiscard]] std::size_t position() const { return at_; }

 private:
  std::string_view text_;
  std::size_t at_;
};

/// Of the string whose opening quote is at `start`, counted from the text's beginning.
Extent extent_of_string(std::string_view text, std::size_t start) {
  for (std::size_t at = start + 1; at < text.size(); ++at) {
    if (text[at] == '\n') return {Status::kBroken};
    if (text[at] == '\\') {
      ++at;
    } else if (text[at] == '"') {
      const std::size_t next = skip_space(text, at + 1);
      const bool ends_well =
          next == text.size() || std::string_view{",:}]"}.find(text[next]) != kNone;
      return ends_well ? Extent{Status::kWhole, at + 1} : Extent{Status::kBroken};
    }
  }
  return {Status::kUnfinished};
}

}  // namespace

Extent extent_of_value(std::string_view text) {
  if (text.starts_with('"')) return extent_of_string(text, 0);
  if (!text.starts_with('{') && !text.starts_with('[')) {
    const std::size_t end = text.find_first_of(",}]");
    return end == kNone ? Extent{Status::kUnfinished} : Extent{Status::kWhole, end};
  }
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      const Extent string = extent_of_string(text, at);
      if (string.status != Status::kWhole) return string;
      at = string.size - 1;
    } else if (c == '{' || c == '[') {
      if (++depth > kMaxNesting) return {Status::kTooDeep};
    } else if ((c == '}' || c == ']') && --depth == 0) {
      return {Status::kWhole, at + 1};
    }
  }
  return {Status::kUnfinished};
}

std::optional<std::size_t> last_comma_between_objects(std::string_view text) {
  for (std::size_t at = text.rfind('}'); at != kNone && at > 0; at = text.rfind('}', at - 1)) {
    Cursor cursor{text, at + 1};
    if (!cursor.take(",")) continue;
    const std::size_t comma = cursor.position() - 1;
    if (cursor.take("{") && cursor.take_event_key()) return comma;
  }
  return std::nullopt;
}

std::optional<std::size_t> end_of_broken_event(std::string_view text, bool text_is_all) {
  for (std::size_t at = text.find_first_of("{}", 1); at != kNone;
       at = text.find_first_of("{}", at + 1)) {
    Cursor cursor{text, at + 1};
    if (text[at] == '{') {
      // The event was cut off and the next begins. Only "ph" is never a key of "args".
      if (cursor.take(R"("ph")") && cursor.take(":")) return at;
    } else if (cursor.take(",")) {
      if (cursor.take("{") && cursor.take_event_key()) return at + 1;
    } else if (cursor.take("]")) {
      const bool more_keys = cursor.take(",") && cursor.take("\"");
      cursor.take("}");
      if (more_keys || (text_is_all && cursor.at_end())) return at + 1;
    }
  }
  return std::nullopt;
}

std::optional<std::string> with_name_escaped(std::string_view event) {
  const std::size_t key = event.find(R"("name")");
  if (key == kNone) return std::nullopt;
  Cursor opening{event, key};
  if (!opening.take_event_key() || !opening.take("\"")) return std::nullopt;

  const std::size_t begin = opening.position();
  for (std::size_t end = event.find('"', begin); end != kNone; end = event.find('"', end + 1)) {
    Cursor cursor{event, end + 1};
    if (cursor.take(",") ? !cursor.take_event_key() : !(cursor.take("}") && cursor.at_end()))
      continue;
    std::string repaired{event.substr(0, begin)};
    for (const char c : event.substr(begin, end - begin)) {
      if (c == '"' || c == '\\') repaired += '\\';
      repaired += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
    return repaired.append(event.substr(end));
  }
  return std::nullopt;
}

std::string with_plain_bytes(std::string_view event) {
  std::string plain{event};
  for (std::size_t at = 0; at < plain.size(); ++at) {
    const auto byte = static_cast<unsigned char>(plain[at]);
    if (byte == '\\') {
      const bool escapes = at + 1 < plain.size() && (plain[at + 1] == '"' || plain[at + 1] == '\\');
      if (escapes) {
        ++at;
      } else {
        plain[at] = '/';
      }
    } else if (byte < ' ' || byte > '~') {
      plain[at] = byte < ' ' ? ' ' : '?';
    }
  }
  return plain;
}

std::optional<std::string> without_args(std::string_view event) {
  const std::size_t key = event.find(R"("args")");
  if (key == kNone) return std::nullopt;
  return std::string{event.substr(0, key)} + R"("args":{}})";
}

}  // namespace stoker::import
