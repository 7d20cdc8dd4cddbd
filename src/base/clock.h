#pragma once

#include <cstdint>
#include <ctime>

namespace stoker {

inline constexpr std::int64_t kSecondNs = 1'000'000'000;

/// -1 if the clock cannot be read, as that of a process that has ended.
inline std::int64_t read_clock(clockid_t clock) {
  timespec now{};
  if (clock_gettime(clock, &now) != 0) return -1;
  return (std::int64_t{now.tv_sec} * kSecondNs) + now.tv_nsec;
}

/// The clock of every record in a recording.
inline std::int64_t now_ns() { return read_clock(CLOCK_MONOTONIC); }

}  // namespace stoker
