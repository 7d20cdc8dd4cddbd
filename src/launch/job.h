#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"

namespace stoker::launch {

struct Command {
  std::vector<std::string> words;
  std::map<std::string, std::string> environment;  ///< Set on top of ours.
  bool stdout_to_stderr = false;
};

/// How a job ended: one of the two is set.
struct Ending {
  std::optional<int> exit_code;
  std::optional<int> signal;

  static Ending of(int wait_status);
  [[nodiscard]] int shell_status() const { return exit_code.value_or(128 + signal.value_or(0)); }
};

/// What the caller does while the job runs.
struct Watcher {
  std::chrono::milliseconds period{500};
  std::function<void(int pid)> started = [](int) {};  ///< From here on, threads may be started.
  std::function<void()> tick = [] {};
  std::function<void()> before_suspend = [] {};  ///< Ctrl-Z is about to stop this process.
};

/// The command did not start. `status` is what a shell gives: 127 or 126.
class CannotStart : public Error {
 public:
  CannotStart(const Error& error, int status) : Error(error), status_(status) {}
  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

/// `code` is the errno of `exec`.
CannotStart cannot_start(const std::string& program, int code);

/// Runs a command as if we were not there: with our terminal, process group, open files, ignored
/// signals and signal mask. A signal sent to us alone is passed on, and one that it got too is not.
///
/// Signals stay blocked afterwards, so that nothing changes how we exit. Call it before starting
/// any thread.
Ending run_job(const Command& command, const Watcher& watcher);

/// Ends this process as the job ended, by the same signal if it was one.
[[noreturn]] void exit_like(const Ending& ending);

}  // namespace stoker::launch
