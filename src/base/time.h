#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace stoker {

using Duration = std::chrono::nanoseconds;

/// The clock of the input that an instant came from. `Rank::clock_offset` leads to Unix time.
struct RunClock {
  using duration = Duration;
};
using Instant = std::chrono::time_point<RunClock, Duration>;

/// Readers take no time past this (the year 2096), so that sums and differences cannot overflow.
inline constexpr std::int64_t kMaxNanoseconds = 4'000'000'000'000'000'000;
/// Nor any one event longer than this (about 100 days).
inline constexpr Duration kMaxEventLength = std::chrono::hours{2400};

constexpr Instant instant_at(std::int64_t nanoseconds) { return Instant{Duration{nanoseconds}}; }
constexpr std::int64_t nanoseconds_of(Instant instant) {
  return instant.time_since_epoch().count();
}

/// Half-open: [begin, end).
struct Interval {
  Instant begin;
  Instant end;

  [[nodiscard]] constexpr Duration length() const { return end - begin; }
  [[nodiscard]] constexpr bool empty() const { return end <= begin; }
  [[nodiscard]] constexpr bool contains(Instant at) const { return begin <= at && at < end; }
  [[nodiscard]] constexpr bool contains(Interval other) const {
    return begin <= other.begin && other.end <= end;
  }
  /// The part inside `bounds`. Its length is zero if there is none.
  [[nodiscard]] constexpr Interval within(Interval bounds) const {
    const Instant from = std::max(begin, bounds.begin);
    return {from, std::max(from, std::min(end, bounds.end))};
  }
  /// The smallest interval that holds both.
  [[nodiscard]] constexpr Interval hull(Interval other) const {
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }

  friend constexpr bool operator==(const Interval&, const Interval&) = default;
};

inline constexpr Interval kAllTime{instant_at(-kMaxNanoseconds),
                                   instant_at(kMaxNanoseconds) + kMaxEventLength};

/// Earlier first and, of two that begin together, the one that encloses the other.
constexpr bool outer_first(Interval a, Interval b) {
  return a.begin != b.begin ? a.begin < b.begin : a.end > b.end;
}

/// `part` as a fraction of `whole`; zero of nothing.
constexpr double share(Duration part, Duration whole) {
  return whole > Duration{} ? static_cast<double>(part.count()) / static_cast<double>(whole.count())
                            : 0.0;
}

/// Stops at the limit of time.
constexpr Duration scaled(Duration duration, double factor) {
  constexpr auto kLimit = static_cast<double>(kMaxNanoseconds);
  return Duration{static_cast<std::int64_t>(
      std::clamp(static_cast<double>(duration.count()) * factor, -kLimit, kLimit))};
}

constexpr Duration from_seconds(double seconds) { return scaled(std::chrono::seconds{1}, seconds); }

constexpr double seconds_of(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

constexpr double microseconds_of(Duration duration) {
  return std::chrono::duration<double, std::micro>(duration).count();
}

}  // namespace stoker
