// The formats are those of Objects/lnotab_notes.txt and InternalDocs/code_objects.md in CPython.

#include "inject/python/line_table.h"

#include <cstddef>

namespace stoker::recorder {
namespace {

/// Pairs of a number of bytes and a change of line, which in 3.9 follows those bytes.
int line_by_pairs(std::string_view table, int line, std::int64_t offset, bool change_follows) {
  constexpr int kNoLine = -128;
  for (std::size_t i = 0; i + 1 < table.size(); i += 2) {
    const int change = static_cast<std::int8_t>(table[i + 1]);  // NOLINT(*-signed-char-misuse)
    offset -= static_cast<std::uint8_t>(table[i]);
    if (change_follows && offset < 0) break;
    if (change_follows || change != kNoLine) line += change;
    if (offset < 0) break;
  }
  return line;
}

/// Six bits a byte, the lowest first, and the sign in the lowest of all.
int signed_number(std::string_view bytes) {
  std::uint32_t value = 0;
  for (std::size_t i = 0; i < bytes.size() && i < 4; ++i) {
    value |= (static_cast<std::uint8_t>(bytes[i]) & 63U) << (6 * i);
    if ((bytes[i] & 64) == 0) break;
  }
  const auto size = static_cast<int>(value >> 1U);
  return (value & 1U) != 0 ? -size : size;
}

/// Each entry begins with the only byte in it that has its top bit set: its form, and its length.
int line_by_entries(std::string_view table, std::int64_t line, std::int64_t offset) {
  constexpr int kFirstOneLineForm = 10;
  constexpr int kNoColumnsForm = 13;
  constexpr int kLongForm = 14;
  for (std::size_t i = 0; i < table.size() && offset >= 0; ++i) {
    const auto head = static_cast<std::uint8_t>(table[i]);
    if (head < 128) continue;
    const int form = (head >> 3) & 15;
    if (form >= kFirstOneLineForm && form < kNoColumnsForm) line += form - kFirstOneLineForm;
    if (form == kNoColumnsForm || form == kLongForm) line += signed_number(table.substr(i + 1));
    offset -= std::int64_t{2} * ((head & 7) + 1);
  }
  return static_cast<int>(line);
}

}  // namespace

int line_at(std::string_view table, int first_line, std::int64_t offset, int minor_version) {
  if (offset < 0) return first_line;
  return minor_version < 11 ? line_by_pairs(table, first_line, offset, minor_version == 9)
                            : line_by_entries(table, first_line, offset);
}

}  // namespace stoker::recorder
