#include "report/terminal/text_layout.h"

#include <fmt/format.h>

#include <map>

#include "base/text.h"

namespace stoker::report {
namespace {

constexpr std::size_t kWarningsOfAKind = 3;

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

}  // namespace

std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  bool in_sequence = false;
  for (const char byte : text) {
    in_sequence = in_sequence || byte == '\x1b';
    if (!in_sequence && !continues_character(byte)) ++width;
    in_sequence = in_sequence && byte != 'm';
  }
  return width;
}

std::string shortened(std::string_view text, std::size_t width) {
  constexpr std::string_view kMore = "...";
  if (width_of(text) <= width) return std::string{text};
  std::size_t end = 0;
  for (std::size_t kept = 0; kept + kMore.size() < width; ++kept) {
    ++end;
    while (end < text.size() && continues_character(text[end])) ++end;
  }
  return std::string{text.substr(0, end)}.append(kMore);
}

std::string fill(std::string_view lead, const std::vector<std::string>& words,
                 std::string_view space, std::size_t width) {
  const std::size_t indent = width_of(lead);
  std::string text{lead};
  std::size_t column = indent;
  for (const std::string& word : words) {
    if (column > indent && column + space.size() + width_of(word) > width) {
      text.append("\n").append(indent, ' ');
      column = indent;
    } else if (column > indent) {
      text += space;
      column += space.size();
    }
    text += word;
    column += width_of(word);
  }
  return text + "\n";
}

std::string paragraph(std::string_view lead, std::string_view text, std::size_t width) {
  const std::string safe = printable(text);
  std::vector<std::string> words;
  for (std::string_view rest = safe; !rest.empty(); rest = after(rest, " "))
    words.emplace_back(before(rest, " "));
  return fill(lead, words, " ", width);
}

std::string error_text(const Error& error, const Style& style) {
  return fmt::format("{} {}\n  {}\n", style.paint("error:", "1;31"), printable(error.what()),
                     printable(error.next_action()));
}

std::string warnings_text(const std::vector<Warning>& warnings, const Style& style) {
  const std::string lead = style.paint("warning:", "1;33") + " ";
  std::map<std::string, std::size_t> seen;
  std::string text;
  for (const Warning& warning : warnings) {
    if (++seen[warning.id] <= kWarningsOfAKind)
      text += paragraph(lead, warning.message, style.width);
  }
  for (const auto& [id, count] : seen) {
    if (count <= kWarningsOfAKind) continue;
    text += fmt::format("{}{} more of the kind {}; --json lists all.\n", lead,
                        count - kWarningsOfAKind, id);
  }
  return text;
}

}  // namespace stoker::report
