#pragma once

#include <pthread.h>

#include <csignal>
#include <thread>
#include <utility>

namespace stoker {

/// Starts a thread that takes none of the process's signals, and that a file size limit cannot kill
/// the process through. If `run` throws, only the thread ends.
template <typename Run>
std::thread start_quiet_thread(const char* name, Run run) {
  struct Mask {
    sigset_t previous{};
    Mask() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &previous);
    }
    ~Mask() { pthread_sigmask(SIG_SETMASK, &previous, nullptr); }
  } const inherited_by_the_thread;
  return std::thread{[name, run = std::move(run)]() mutable {
    pthread_setname_np(pthread_self(), name);
    try {
      run();
    } catch (const std::exception&) {
      return;  // Out of memory. Whoever waits for this thread gives up, and says so.
    }
  }};
}

}  // namespace stoker
