#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "base/time.h"

namespace stoker {

/// Interpolates between the two nearest values, as NumPy does. Nothing for no values.
std::optional<Duration> quantile(std::vector<Duration> values, double fraction);

/// Of values given as how many there are of each; the nearest below, not interpolated.
std::optional<Duration> quantile_of_counts(const std::map<Duration, std::size_t>& counts,
                                           double fraction);

inline std::optional<Duration> median(std::vector<Duration> values) {
  return quantile(std::move(values), 0.5);
}

/// The middle one, or the lower of the middle two.
inline std::optional<double> lower_median(std::vector<double> values) {
  if (values.empty()) return std::nullopt;
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>((values.size() - 1) / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// The mean of `count` things that took `total` together; zero of none.
constexpr Duration mean(Duration total, std::size_t count) {
  return count == 0 ? Duration{} : total / static_cast<std::int64_t>(count);
}

/// The key with the largest value, and the smallest such key in a tie.
template <typename Key, typename Value>
std::optional<Key> key_of_largest(const std::map<Key, Value>& values) {
  if (values.empty()) return std::nullopt;
  return std::ranges::max_element(values, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

}  // namespace stoker
