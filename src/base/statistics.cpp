#include "base/statistics.h"

#include <cmath>

namespace stoker {

std::optional<Duration> quantile(std::vector<Duration> values, double fraction) {
  if (values.empty()) return std::nullopt;
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(position);
  std::ranges::nth_element(values, below);
  if (below + 1 == values.end()) return *below;
  const Duration above = *std::min_element(below + 1, values.end());
  return *below + scaled(above - *below, position - std::floor(position));
}

std::optional<Duration> quantile_of_counts(const std::map<Duration, std::size_t>& counts,
                                           double fraction) {
  double all = 0;
  for (const auto& entry : counts) all += static_cast<double>(entry.second);
  double passed = 0;
  for (const auto& [value, count] : counts) {
    passed += static_cast<double>(count);
    if (passed > fraction * (all - 1)) return value;
  }
  return std::nullopt;
}

}  // namespace stoker
