#pragma once

// Whether one set of runs is faster than another, given how much identical runs differ.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/enum_map.h"

namespace stoker::compare {

/// What one run took for a sample, or for anything else that both sides count alike.
struct Cost {
  double seconds = 0;
  /// The standard deviation among long stretches of the run, as a fraction; zero if not known.
  double drift = 0;
};

enum class Verdict : std::uint8_t { kFaster, kSlower, kSame, kInconclusive, kLast = kInconclusive };
inline constexpr EnumMap<Verdict, std::string_view> kVerdictNames{
    {"faster", "slower", "same", "inconclusive"}};

/// Runs are the same if their whole interval lies within this factor of 1.
inline constexpr double kSameWithin = 1.05;

/// Old time over new time, with its 95% interval.
struct Estimate {
  double speedup = 1;
  double low = 1;
  double high = 1;
  double noise = 0;  ///< The standard deviation of identical runs, as a fraction.
  Verdict verdict = Verdict::kInconclusive;
  std::optional<int> runs_needed;  ///< On each side, if it is inconclusive.
};

/// Each run counts as one observation, since its steps are not independent. Needs a run a side.
Estimate estimate(std::span<const Cost> before, std::span<const Cost> after);

/// The standard deviation of the logarithms; zero of fewer than two.
double spread_of(std::span<const double> values);

}  // namespace stoker::compare
