#include "analysis/usage.h"

#include <algorithm>
#include <string>

#include "devices/readings.h"

namespace stoker::analysis {

std::optional<double> mean_of(const Counter& counter, Interval window) {
  const std::vector<Counter::Point>& points = counter.points;
  double sum = 0;
  double weights = 0;
  for (auto point = std::ranges::lower_bound(points, window.begin, {}, &Counter::Point::at);
       point != points.end() && point->at < window.end; ++point) {
    double weight = 1;
    if (counter.sampled && points.size() > 1) {
      const Instant since =
          point == points.begin() ? point->at - (point[1].at - point->at) : point[-1].at;
      weight = seconds_of(Interval{since, point->at}.within(window).length());
    }
    sum += weight * point->value;
    weights += weight;
  }
  return weights > 0 ? std::optional{sum / weights} : std::nullopt;
}

std::optional<Usage> usage_of(const Rank& rank, Interval window) {
  const auto find = [&](std::string_view prefix, devices::Quantity quantity) -> const Counter* {
    const auto counter =
        std::ranges::find(rank.counters, std::string{prefix}.append(quantity.name), &Counter::name);
    return counter == rank.counters.end() || !counter->sampled ? nullptr : &*counter;
  };
  const auto mean = [&](std::string_view prefix, devices::Quantity quantity) {
    const Counter* const counter = find(prefix, quantity);
    return counter == nullptr ? std::nullopt : mean_of(*counter, window);
  };
  Usage usage{.cpu_percent = mean(kJobPrefix, devices::kCpu),
              .run_queue_percent = mean(kJobPrefix, devices::kRunQueueWait),
              .throttled_percent = mean(kHostPrefix, devices::kThrottled),
              .disk_read_bytes_per_second = mean(kJobPrefix, devices::kDiskRead),
              .cache_read_bytes_per_second = mean(kJobPrefix, devices::kCacheRead)};
  if (!usage.cpu_percent) return std::nullopt;
  if (const Counter* const memory = find(kJobPrefix, devices::kResidentMemory))
    usage.peak_memory_bytes = std::ranges::max(memory->points, {}, &Counter::Point::value).value;
  return usage;
}

}  // namespace stoker::analysis
