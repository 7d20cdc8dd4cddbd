#include "report/terminal/style.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/environment.h"
#include "base/text.h"

namespace stoker::report {
namespace {

constexpr std::size_t kNarrowest = 50;

bool locale_is_utf8() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    if (!variable(name).empty())
      return contains_any(ascii_lower(variable(name)), {"utf-8", "utf8"});
  }
  return false;
}

}  // namespace

bool is_capable_terminal(int fd) { return isatty(fd) == 1 && variable("TERM") != "dumb"; }

Style Style::of(int fd) {
  Style style{.colour = is_capable_terminal(fd) && variable("NO_COLOR").empty(),
              .unicode = locale_is_utf8()};
  if (winsize size{}; ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    style.width = std::max<std::size_t>(size.ws_col, kNarrowest);
    if (size.ws_row > 0) style.rows = size.ws_row;
  }
  return style;
}

std::string Style::paint(std::string_view text, std::string_view code) const {
  return colour ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : std::string{text};
}

}  // namespace stoker::report
