// Preloaded, this makes a process seem to be on the host FAKE_HOST_NAME, whose real-time clock is
// FAKE_HOST_AHEAD_SECONDS ahead. `fake_set_time` stops the calling thread's monotonic clock.

#include <dlfcn.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace {

thread_local std::int64_t stopped_at_ns = 0;

}  // namespace

// NOLINTBEGIN(concurrency-mt-unsafe, readability-inconsistent-*)
extern "C" {

/// Zero lets it run again.
void fake_set_time(std::int64_t at_ns) { stopped_at_ns = at_ns; }

int clock_gettime(clockid_t clock, timespec* time) noexcept {
  static auto* const real =
      reinterpret_cast<decltype(&clock_gettime)>(dlsym(RTLD_NEXT, "clock_gettime"));
  const int result = real(clock, time);
  if (clock == CLOCK_MONOTONIC && stopped_at_ns != 0)
    *time = {stopped_at_ns / 1'000'000'000, stopped_at_ns % 1'000'000'000};
  static const char* const ahead = std::getenv("FAKE_HOST_AHEAD_SECONDS");
  if (clock == CLOCK_REALTIME && ahead != nullptr) time->tv_sec += std::strtol(ahead, nullptr, 10);
  return result;
}

int gethostname(char* name, std::size_t size) noexcept {
  static auto* const real =
      reinterpret_cast<decltype(&gethostname)>(dlsym(RTLD_NEXT, "gethostname"));
  const char* const own = std::getenv("FAKE_HOST_NAME");
  if (own == nullptr) return real(name, size);
  std::strncpy(name, own, size);
  return 0;
}
}
// NOLINTEND(concurrency-mt-unsafe, readability-inconsistent-*)
