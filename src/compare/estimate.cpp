#include "compare/estimate.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace stoker::compare {
namespace {

// A few runs say little about how runs differ. So their own spread is pooled with an expected one,
// which counts as much as this many more runs.
constexpr double kExpectedRuns = 3;
// Processes differ by about this in what they keep for life: the layout of memory, cores, clocks.
constexpr double kLeastExpectedNoise = 0.02;
// Where no run is repeated, nothing shows what the machine does between runs.
constexpr double kUnrepeatedNoise = 0.05;
// Between the half that independent quarters would leave, and all of it.
constexpr double kDriftBetweenRuns = 0.75;
constexpr int kMostRunsAdvised = 1000;

/// The 97.5% point of Student's t, by its expansion around the normal's. Within 1% from 3 on.
double critical_t(double freedom) {
  constexpr double kZ = 1.959964;
  const auto power = [](int n) { return std::pow(kZ, n); };
  return kZ + ((power(3) + kZ) / (4 * freedom)) +
         (((5 * power(5)) + (16 * power(3)) + (3 * kZ)) / (96 * freedom * freedom)) +
         (((3 * power(7)) + (19 * power(5)) + (17 * power(3)) - (15 * kZ)) /
          (384 * std::pow(freedom, 3)));
}

struct Logs {
  double count = 0;
  double mean = 0;
  double squares = 0;  // Of the distances from the mean.
};

Logs logs_of(std::span<const double> values) {
  Logs logs{.count = static_cast<double>(values.size())};
  for (const double value : values) logs.mean += std::log(value) / logs.count;
  for (const double value : values) logs.squares += std::pow(std::log(value) - logs.mean, 2);
  return logs;
}

Logs logs_of(std::span<const Cost> costs) {
  std::vector<double> seconds;
  std::ranges::transform(costs, std::back_inserter(seconds), &Cost::seconds);
  return logs_of(seconds);
}

/// Enough for the interval to leave 1 out, or to fit within `kSameWithin`, if more runs are alike.
int runs_to_tell(double difference, double noise, int now) {
  const double width = std::max(difference, std::log(kSameWithin) - difference);
  int runs = now + 1;
  while (runs < kMostRunsAdvised &&
         critical_t((2.0 * runs) - 2 + kExpectedRuns) * noise * std::sqrt(2.0 / runs) > width)
    ++runs;
  return std::max(runs, 3);
}

}  // namespace

double spread_of(std::span<const double> values) {
  const Logs logs = logs_of(values);
  return values.size() < 2 ? 0 : std::sqrt(logs.squares / (logs.count - 1));
}

Estimate estimate(std::span<const Cost> before, std::span<const Cost> after) {
  const Logs old_logs = logs_of(before);
  const Logs new_logs = logs_of(after);
  const double runs = old_logs.count + new_logs.count;
  double drift_squared = 0;
  for (const auto side : {before, after}) {
    for (const Cost& cost : side) drift_squared += cost.drift * cost.drift / runs;
  }
  // A machine that drifts within a run does so between runs. A run averages some of that out, but
  // only repeated runs can show how much.
  const double drift = std::sqrt(drift_squared);
  const double expected = runs > 2 ? std::max(kDriftBetweenRuns * drift, kLeastExpectedNoise)
                                   : std::max(drift, kUnrepeatedNoise);
  const double freedom = runs - 2 + kExpectedRuns;
  const double noise = std::sqrt(
      (old_logs.squares + new_logs.squares + (kExpectedRuns * expected * expected)) / freedom);
  const double difference = old_logs.mean - new_logs.mean;
  const double margin =
      critical_t(freedom) * noise * std::sqrt((1 / old_logs.count) + (1 / new_logs.count));

  Estimate result{.speedup = std::exp(difference),
                  .low = std::exp(difference - margin),
                  .high = std::exp(difference + margin),
                  .noise = noise};
  if (result.low > 1 || result.high < 1) {
    result.verdict = difference > 0 ? Verdict::kFaster : Verdict::kSlower;
  } else if (result.low > 1 / kSameWithin && result.high < kSameWithin) {
    result.verdict = Verdict::kSame;
  } else {
    result.runs_needed = runs_to_tell(std::abs(difference), noise,
                                      static_cast<int>(std::min(before.size(), after.size())));
  }
  return result;
}

}  // namespace stoker::compare
