#pragma once

#include <string>

#include "analysis/progress.h"

namespace stoker::report {

/// A line on the terminal's last row, which is taken out of the scrolling region so that the job's
/// own output neither overwrites it nor is overwritten.
class StatusLine {
 public:
  explicit StatusLine(int fd) : fd_(fd) {}
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  StatusLine(StatusLine&&) = delete;
  StatusLine& operator=(StatusLine&&) = delete;
  ~StatusLine() { remove(); }

  /// Does nothing while we are in the background, or the job has put the terminal in raw mode.
  void show(const analysis::Progress& progress);
  /// Gives the row back.
  void remove();

 private:
  int fd_;
  unsigned rows_ = 0;  // The terminal's height when the row was taken; zero if it is not.
  std::string shown_;
};

}  // namespace stoker::report
