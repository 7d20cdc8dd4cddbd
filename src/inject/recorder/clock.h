#pragma once

#include <cstdint>
#include <ctime>

namespace stoker::recorder {

/// -1 if the clock cannot be read, as that of a process that has ended.
inline std::int64_t read_clock(clockid_t clock) {
  timespec now{};
  if (clock_gettime(clock, &now) != 0) return -1;
  return std::int64_t{now.tv_sec} * 1'000'000'000 + now.tv_nsec;
}

}  // namespace stoker::recorder
