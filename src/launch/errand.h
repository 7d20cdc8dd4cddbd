#pragma once

// Commands that we run for our own ends, apart from the terminal.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "launch/job.h"

namespace stoker::launch {

/// A command in a session of its own, with no input. One runs at a time, and none of its processes
/// outlives this object, even those that left their parents.
class Errand {
 public:
  /// Throws `Error` if it cannot be started.
  Errand(const Command& command, const std::filesystem::path& output);
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  Errand(Errand&&) = delete;
  Errand& operator=(Errand&&) = delete;
  ~Errand() { kill_all(); }

  [[nodiscard]] int pid() const { return pid_; }

  /// Nothing while it runs.
  std::optional<Ending> ending();

  void kill_all();

  /// Of its largest process so far.
  double peak_memory_bytes();

 private:
  /// False once there is no child left.
  bool reap();

  int pid_;
  std::optional<Ending> ending_;
  double peak_bytes_ = 0;
};

struct Reply {
  bool succeeded = false;
  std::string text;  ///< Its output and its errors.
};

/// Runs a short command to its end. Throws `Error` if it cannot be started.
Reply ask(const std::vector<std::string>& words);
/// The same, but it is killed if it takes longer than `limit`.
Reply ask_within(const Command& command, Duration limit);

}  // namespace stoker::launch
