#pragma once

#include <cstdint>
#include <ctime>

namespace stoker {

inline constexpr std::int64_t kSecondNs = 1'000'000'000;

constexpr std::int64_t nanoseconds_in(const timespec& time) {
  return (std::int64_t{time.tv_sec} * kSecondNs) + time.tv_nsec;
}

/// -1 if the clock cannot be read, as that of a process that has ended.
inline std::int64_t read_clock(clockid_t clock) {
  timespec now{};
  return clock_gettime(clock, &now) == 0 ? nanoseconds_in(now) : -1;
}

/// The clock of every record in a recording.
inline std::int64_t now_ns() { return read_clock(CLOCK_MONOTONIC); }

}  // namespace stoker
