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

}  // namespace stoker
