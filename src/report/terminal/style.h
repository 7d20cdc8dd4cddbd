#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace stoker::report {

/// What a stream can show.
struct Style {
  std::size_t width = 100;
  std::optional<std::size_t> rows;  ///< Of a terminal.
  bool colour = false;
  bool unicode = false;

  /// From the stream's terminal, if it has one, and from NO_COLOR, TERM and the locale.
  static Style of(int fd);

  [[nodiscard]] std::string bold(std::string_view text) const { return paint(text, "1"); }
  [[nodiscard]] std::string dim(std::string_view text) const { return paint(text, "2"); }
  /// `code` is the parameters of an SGR sequence.
  [[nodiscard]] std::string paint(std::string_view text, std::string_view code) const;
};

/// Whether `fd` is a terminal that understands escape sequences.
bool is_capable_terminal(int fd);

}  // namespace stoker::report
