#include "report/terminal/full_screen.h"

#include <fmt/format.h>
#include <poll.h>

#include <array>
#include <csignal>

#include "base/file_descriptor.h"
#include "base/text.h"

namespace stoker::report {

void FullScreen::enter() {
  struct sigaction wake{};
  wake.sa_handler = [](int) {};
  sigaction(SIGWINCH, &wake, nullptr);
  has_keys_ = tcgetattr(STDIN_FILENO, &before_) == 0;
  termios keys = before_;
  keys.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  keys.c_cc[VMIN] = 1;
  keys.c_cc[VSUSP] = _POSIX_VDISABLE;  // We read it, to give the screen back first.
  if (has_keys_) tcsetattr(STDIN_FILENO, TCSANOW, &keys);
  // The other screen, with no cursor and no wrapping.
  write_all(STDOUT_FILENO, "\x1b[?1049h\x1b[?25l\x1b[?7l");
  shown_.clear();
}

void FullScreen::leave() {
  write_all(STDOUT_FILENO, "\x1b[?7h\x1b[?25h\x1b[?1049l");
  if (has_keys_) tcsetattr(STDIN_FILENO, TCSANOW, &before_);
}

void FullScreen::show(std::vector<std::string> lines) {
  std::string text = shown_.size() == lines.size() ? "" : "\x1b[2J";
  if (!text.empty()) shown_.assign(lines.size(), "");
  for (std::size_t row = 0; row < lines.size(); ++row) {
    if (lines[row] != shown_[row]) text += fmt::format("\x1b[{};1H{}\x1b[K", row + 1, lines[row]);
  }
  write_all(STDOUT_FILENO, text);
  shown_ = std::move(lines);
}

FullScreen::Key FullScreen::wait(Duration longest) {
  pollfd input{.fd = has_keys_ ? STDIN_FILENO : -1, .events = POLLIN};
  const auto milliseconds =
      std::chrono::ceil<std::chrono::milliseconds>(std::max(longest, Duration{}));
  const int ready = poll(&input, 1, static_cast<int>(milliseconds.count()));
  if (ready == 0) return Key::kNone;
  if (ready < 0) {
    shown_.clear();
    return Key::kOther;
  }
  std::array<char, 64> bytes{};
  const ssize_t size = read(STDIN_FILENO, bytes.data(), bytes.size());
  if (size <= 0) return Key::kQuit;
  const std::string_view typed{bytes.data(), static_cast<std::size_t>(size)};
  if (contains(typed, "\x1a")) {
    leave();
    kill(0, SIGTSTP);
    enter();
  }
  if (is_one_of(typed, {"\x1b[A", "\x1bOA", "k"})) return Key::kUp;
  if (is_one_of(typed, {"\x1b[B", "\x1bOB", "j"})) return Key::kDown;
  return is_one_of(typed, {"q", "Q", "\x1b"}) ? Key::kQuit : Key::kOther;
}

}  // namespace stoker::report
