#include "replay/prediction.h"

#include <algorithm>
#include <cmath>

#include "replay/effects/effects.h"
#include "replay/limits.h"

namespace stoker::replay {
namespace {

// The work that stays does not keep its pace exactly: caches, clocks and contention change around
// it. Two runs of one job differ by about this much, as a logarithm, for such reasons.
constexpr double kDrift = 0.16;
// A change has all of that drift once it alters this share of the step, and a smaller one its part.
constexpr double kShareForAllDrift = 0.4;

// A smaller difference would not show beside the range.
constexpr double kNotablyLess = 1.02;

struct Outcome {
  Nanos step = 0;
  Nanos for_same_samples = 0;
  Times path;
  double samples = 1;
  double copies = 1;
  bool lacks_cores = false;
};

Outcome outcome_of(const ReplayedRun& run, const changes::Changes& changes, Outlook outlook,
                   bool with_path) {
  Outcome outcome;
  for (std::size_t i = 0; i < run.scenes.size(); ++i) {
    const Scene& scene = run.scenes[i];
    const Scenario scenario = scenario_for(scene, changes, outlook);
    const StepTime step = time_step(scene, scenario, run.unchanged[i], with_path);
    const double weight = run.weight_of(scene);
    outcome.lacks_cores = outcome.lacks_cores || step.lacks_cores;
    outcome.samples = scenario.samples;
    outcome.copies = scenario.ranks.front().copies;
    outcome.step += weight * step.whole;
    outcome.for_same_samples += weight * step.whole / outcome.samples / outcome.copies;
    for (const Activity activity : kEvery<Activity>)
      outcome.path[activity] += weight * step.path.time[activity];
  }
  return outcome;
}

Bottleneck bottleneck_of(const Times& path) {
  const Activity most = *std::ranges::max_element(
      kEvery<Activity>, {}, [&](Activity activity) { return path[activity]; });
  Nanos all = 0;
  for (const Nanos part : path.values) all += part;
  return {most, std::min(1.0, ratio(path[most], all))};
}

}  // namespace

std::optional<std::string> obstacle_to(const ReplayedRun& run, const changes::Changes& changes) {
  for (const changes::Change& change : changes) {
    if (std::optional<std::string> obstacle = obstacle_to(run, changes, change)) return obstacle;
  }
  return std::nullopt;
}

double likely_speedup(const ReplayedRun& run, const changes::Changes& changes) {
  if (!run.baseline || obstacle_to(run, changes)) return 1;
  return run.baseline->step / outcome_of(run, changes, Outlook::kLikely, false).for_same_samples;
}

Prediction beside(const ReplayedRun& run, Prediction alone, const changes::Changes& changes,
                  const changes::Changes& others) {
  changes::Changes both = others;
  both.insert(both.end(), changes.begin(), changes.end());
  const double own_saving =
      std::max(0.0, 1 / likely_speedup(run, others) - 1 / likely_speedup(run, both));
  const double speedup = 1 / (1 - own_saving);
  if (speedup * kNotablyLess >= alone.speedup) return alone;
  alone.low = std::min(alone.low, std::pow(speedup, std::log(alone.low) / std::log(alone.speedup)));
  alone.speedup = speedup;
  alone.step_after = scaled(alone.step_before, 1 / speedup);
  alone.assumptions.insert(
      alone.assumptions.begin(),
      "Alone it would also hide a stall that another finding has; only the high end counts that.");
  return alone;
}

std::optional<Prediction> predict(const ReplayedRun& run, const changes::Changes& changes) {
  if (!run.baseline || obstacle_to(run, changes)) return std::nullopt;
  const Baseline& baseline = *run.baseline;
  const Outcome likely = outcome_of(run, changes, Outlook::kLikely, true);
  const double speedup = baseline.step / likely.for_same_samples;
  const auto distance = [&](Outlook outlook) {
    return std::log(likely.for_same_samples /
                    outcome_of(run, changes, outlook, false).for_same_samples);
  };
  const auto [down, up] =
      std::ranges::minmax({distance(Outlook::kWorst), 0.0, distance(Outlook::kBest)});
  const double altered = 1 - std::min(speedup / likely.copies, likely.copies / speedup);
  const double drift =
      std::hypot(kDrift, baseline.misfit()) * std::min(1.0, altered / kShareForAllDrift);
  // In the measured step's terms, so that the figures beside it agree.
  const double fit = share(baseline.measured, baseline.replayed);
  Prediction prediction{.speedup = speedup,
                        .low = speedup / std::exp(std::hypot(down, drift)),
                        .high = speedup * std::exp(std::hypot(up, drift)),
                        .step_before = duration_of(baseline.step * fit),
                        .step_after = duration_of(likely.step * fit),
                        .samples = likely.samples,
                        .loading_share = ratio(likely.path[Activity::kData], likely.step),
                        .left = bottleneck_of(likely.path),
                        .lacks_cores = likely.lacks_cores};
  if (likely.copies > 1) prediction.high = std::min(prediction.high, speedup * std::exp(up));
  for (const changes::Change& change : changes) {
    const std::optional<std::string> assumption = assumption_of(run, change);
    if (assumption && std::ranges::count(prediction.assumptions, *assumption) == 0)
      prediction.assumptions.push_back(*assumption);
  }
  return prediction;
}

}  // namespace stoker::replay
