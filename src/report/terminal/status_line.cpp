#include "report/terminal/status_line.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "base/file_descriptor.h"
#include "report/spelling.h"
#include "report/terminal/style.h"
#include "report/terminal/text_layout.h"

namespace stoker::report {
namespace {

constexpr unsigned kFewestRows = 5;
constexpr std::string_view kSaveCursor =
    "\x1b"
    "7";
constexpr std::string_view kRestoreCursor =
    "\x1b"
    "8";
// Down and up again in the same column: scrolls by one if the cursor is on the last row.
constexpr std::string_view kMakeRoom =
    "\x1b"
    "D\x1bM";

/// A pager, an editor or a debugger's prompt turns line mode off, and draws the screen itself.
bool is_ours_to_draw_on(int fd) {
  termios modes{};
  return tcgetpgrp(fd) == getpgrp() && tcgetattr(fd, &modes) == 0 &&
         (modes.c_lflag & static_cast<tcflag_t>(ICANON)) != 0;
}

}  // namespace

void StatusLine::show(const analysis::Progress& progress) {
  winsize size{};
  if (!is_ours_to_draw_on(fd_) || ioctl(fd_, TIOCGWINSZ, &size) != 0 || size.ws_row < kFewestRows)
    return remove();

  const std::string text = shortened(
      fmt::format("stoker: step {}, {} steps a second, waiting for data {} of the time",
                  spell_count(static_cast<std::int64_t>(progress.steps)),
                  spell_number(progress.steps_per_second), spell_share(progress.data_share)),
      size.ws_col - 1U);
  if (text == shown_ && size.ws_row == rows_) return;
  // One write, which the job's cannot split. Setting the region moves the cursor.
  write_all(fd_, fmt::format("{}{}\x1b[1;{}r\x1b[{};1H\x1b[0m\x1b[2K{}{}",
                             size.ws_row == rows_ ? "" : kMakeRoom, kSaveCursor, size.ws_row - 1,
                             size.ws_row, Style::of(fd_).dim(text), kRestoreCursor));
  rows_ = size.ws_row;
  shown_ = text;
}

void StatusLine::remove() {
  if (rows_ == 0) return;
  write_all(fd_, fmt::format("{}\x1b[r\x1b[{};1H\x1b[2K{}", kSaveCursor, rows_, kRestoreCursor));
  rows_ = 0;
}

}  // namespace stoker::report
