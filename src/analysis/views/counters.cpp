// Memory over time, and sampled metrics.

#include <span>

#include "analysis/usage.h"
#include "analysis/views/row_list.h"
#include "analysis/views/tally.h"

namespace stoker::analysis {
namespace {

constexpr std::int64_t kStretches = 20;
// Beyond any memory, and within what a double converts from.
constexpr double kMaxBytes = 1e18;

std::span<const Counter::Point> wanted_points(const AnalysedRank& analysed,
                                              const Counter& counter) {
  const auto from = [&](Instant at) {
    return std::ranges::lower_bound(counter.points, at, {}, &Counter::Point::at);
  };
  return {from(analysed.window().begin), from(analysed.window().end)};
}

Cell device_of(const Counter& counter) {
  return counter.gpu ? "gpu " + std::to_string(*counter.gpu) : "host";
}

Cell bytes(double value) {
  return static_cast<std::int64_t>(std::clamp(value, -kMaxBytes, kMaxBytes));
}

bool is_memory(std::string_view name) {
  return name.starts_with("memory ") || name == "job resident memory";
}

/// A row for each twentieth of the time in which the counter changed.
void add_memory(const AnalysedRank& analysed, std::vector<Row>& rows) {
  for (const Counter& counter : analysed.rank().counters) {
    std::span<const Counter::Point> points = wanted_points(analysed, counter);
    if (points.empty() || counter.unit != "bytes" || !is_memory(counter.name)) continue;
    const Instant first = points.front().at;
    const Duration stretch = ((points.back().at - first) / kStretches) + Duration{1};
    while (!points.empty()) {
      const Instant begin = first + (points.front().at - first) / stretch * stretch;
      const auto end = std::ranges::lower_bound(points, begin + stretch, {}, &Counter::Point::at);
      const auto [low, peak] =
          std::ranges::minmax(std::span{points.begin(), end}, {}, &Counter::Point::value);
      rows.push_back({device_of(counter), counter.name, begin - analysed.origin(),
                      bytes(peak.value), bytes(low.value)});
      points = {end, points.end()};
    }
  }
}

/// The job's own first, and the host's, which are the most, last.
void add_metrics(const AnalysedRank& analysed, std::vector<Row>& rows) {
  std::vector<std::reference_wrapper<const Counter>> counters{analysed.rank().counters.begin(),
                                                              analysed.rank().counters.end()};
  std::ranges::stable_sort(counters, {}, [](const Counter& c) {
    return std::pair{c.sampled, c.sampled && c.name.starts_with(kHostPrefix)};
  });
  for (const Counter& counter : counters) {
    const std::span<const Counter::Point> points = wanted_points(analysed, counter);
    if (points.empty()) continue;
    const auto [low, peak] = std::ranges::minmax(points, {}, &Counter::Point::value);
    rows.push_back({device_of(counter), counter.name, counter.unit, points.size(),
                    mean_of(counter, analysed.window()), low.value, peak.value});
  }
}

}  // namespace

std::unique_ptr<View> memory_view() {
  return rows_by_rank({"device", "name", "start_us", "peak_bytes", "low_bytes"}, add_memory);
}

std::unique_ptr<View> metrics_view() {
  return rows_by_rank({"device", "name", "unit", "count", "mean", "min", "max"}, add_metrics);
}

}  // namespace stoker::analysis
