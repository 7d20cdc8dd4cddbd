#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "analysis/table.h"
#include "base/statistics.h"

namespace stoker::analysis {

/// Durations in brief. Adding is exact, so the order of ranks and events does not show.
struct Tally {
  std::size_t count = 0;
  Duration total{};
  Duration shortest = Duration::max();
  Duration longest{};

  void add(Duration duration) { *this += Tally{1, duration, duration, duration}; }

  Tally& operator+=(const Tally& other) {
    count += other.count;
    total = std::min(total + other.total, Duration{kMaxNanoseconds});
    shortest = std::min(shortest, other.shortest);
    longest = std::max(longest, other.longest);
    return *this;
  }

  /// Unknown of none.
  [[nodiscard]] Cell mean() const { return count > 0 ? Cell{stoker::mean(total, count)} : Cell{}; }
  [[nodiscard]] Cell min() const { return count > 0 ? Cell{shortest} : Cell{}; }
  [[nodiscard]] Cell max() const { return count > 0 ? Cell{longest} : Cell{}; }
};

/// Zero means that no size is known.
struct ByteCount {
  std::int64_t count = 0;

  ByteCount& operator+=(ByteCount other) {
    count += std::min(other.count, std::numeric_limits<std::int64_t>::max() - count);
    return *this;
  }
  [[nodiscard]] Cell cell() const { return count > 0 ? Cell{count} : Cell{}; }
};

inline Cell percent(Duration part, Duration whole) {
  return whole > Duration{} ? Cell{100 * share(part, whole)} : Cell{};
}

inline Cell per_second(double amount, Duration time) {
  return amount > 0 && time > Duration{} ? Cell{amount / seconds_of(time)} : Cell{};
}

/// Largest first, and otherwise in the order in which they are.
inline void sort_by(Table& table, std::string_view column) {
  const auto at =
      static_cast<std::size_t>(std::ranges::find(table.columns, column) - table.columns.begin());
  std::ranges::stable_sort(
      table.rows, [at](const Row& a, const Row& b) { return b.at(at).value < a.at(at).value; });
}

}  // namespace stoker::analysis
