#pragma once

#include <filesystem>
#include <optional>
#include <set>

#include "monitor/follower.h"
#include "report/terminal/status_line.h"

namespace stoker::cli {

/// Follows a recording as it is written, and shows the progress of one of its processes.
class LiveView {
 public:
  explicit LiveView(std::filesystem::path folder);

  /// Never throws: if the recording cannot be followed, the line goes away.
  void update();
  void hide() { line_.remove(); }

 private:
  void follow();

  std::filesystem::path folder_;
  std::set<std::filesystem::path> ended_;
  std::filesystem::path path_;
  std::optional<monitor::Follower> file_;
  std::size_t attempts_ = 0;
  report::StatusLine line_;
  bool failed_ = false;
};

}  // namespace stoker::cli
