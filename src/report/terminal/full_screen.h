#pragma once

#include <termios.h>

#include <cstdint>
#include <string>
#include <vector>

#include "base/time.h"

namespace stoker::report {

/// Takes over the terminal on stdin and stdout, and gives it back as it was.
class FullScreen {
 public:
  enum class Key : std::uint8_t { kNone, kQuit, kUp, kDown, kOther };

  FullScreen() { enter(); }
  FullScreen(const FullScreen&) = delete;
  FullScreen& operator=(const FullScreen&) = delete;
  FullScreen(FullScreen&&) = delete;
  FullScreen& operator=(FullScreen&&) = delete;
  ~FullScreen() { leave(); }

  /// Writes only the lines that have changed.
  void show(std::vector<std::string> lines);
  /// `kNone` after so long. A change of size is `kOther`, and so is coming back from Ctrl-Z.
  Key wait(Duration longest);

 private:
  void enter();
  void leave();

  termios before_{};
  bool has_keys_ = false;
  std::vector<std::string> shown_;
};

}  // namespace stoker::report
