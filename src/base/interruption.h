#pragma once

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>
#include <tuple>

#include "base/time.h"

namespace stoker {

/// Turns Ctrl-C, SIGTERM and SIGHUP into a request to stop, for commands that have to tidy up.
class Interruption {
 public:
  static void watch() {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction action{};
      // As under nohup.
      if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN) continue;
      action.sa_handler = [](int caught) { received = caught; };
      action.sa_flags = SA_RESTART;
      sigaction(signal, &action, nullptr);
    }
    // A write past `ulimit -f` then fails, and can be tidied up. No child inherits a handler.
    if (std::signal(SIGXFSZ, [](int /*signal*/) {}) == SIG_IGN)
      std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  }

  [[nodiscard]] static bool happened() { return received != 0; }

  /// What a shell reports for a process that the signal ended.
  [[nodiscard]] static int status() { return happened() ? 128 + received : 0; }

  /// False if it was interrupted.
  static bool sleep(Duration time) {
    constexpr Duration kGlance = std::chrono::milliseconds{100};
    const auto until = std::chrono::steady_clock::now() + time;
    for (Duration left = time; !happened() && left > Duration{};
         left = until - std::chrono::steady_clock::now())
      std::this_thread::sleep_for(std::min(left, kGlance));
    return !happened();
  }

 private:
  static inline std::atomic<int> received{0};
};

}  // namespace stoker
