#include "replay/step_time.h"

#include <algorithm>

namespace stoker::replay {
namespace {

// Cores that lengthen a step by less are not the reason for its length.
constexpr double kNotablyLonger = 1.05;

Times outside_of(const Script& script, const Setting& setting, const Played::OfRank& played,
                 const Played::OfRank& unchanged) {
  Times times;
  for (const Activity activity : kEvery<Activity>)
    times[activity] = (script.outside[activity] + setting.added[activity]) * setting.host[activity];
  times[Activity::kOwnCode] *= setting.own_code;
  // Waits for data that the script lacks go the way of those that it has.
  times[Activity::kData] *= unchanged.fetching > 0 ? played.fetching / unchanged.fetching : 1;
  return times;
}

}  // namespace

std::optional<double> free_cores(const Script& script, const Setting& setting) {
  if (!setting.cores) return std::nullopt;
  return std::max(0.0, *setting.cores - (script.on_gpu() ? 1 : setting.threads.value_or(1)));
}

// Workers have the free cores throughout, and all of them while the loop waits. A model's threads
// wait for each other after every operator, so a worker that takes the core of one stops them all.
Nanos bound_by_cores(const Script& script, const Setting& setting, const Played::OfRank& played) {
  const std::optional<double> free = free_cores(script, setting);
  if (!free || played.worker_cpu == 0) return 0;
  const Nanos left = std::max(played.worker_cpu - *free * played.busy, 0.0);
  const Nanos stopping = !script.on_gpu() && setting.threads > 1 ? std::min(left, played.busy) : 0;
  return script.contention *
         (played.busy + stopping + (left - stopping) / std::max(setting.cores.value_or(1), 1.0));
}

StepTime time_step(const Scene& scene, const Scenario& scenario, const Played& unchanged,
                   bool with_path) {
  const Played played = play(scene, scenario, with_path);
  StepTime step{.path = played.path};
  Nanos bound = played.step;
  Nanos once = 0;
  Nanos restarts_in_evaluation = 0;
  Times outside;
  for (std::size_t rank = 0; rank < scene.ranks.size(); ++rank) {
    const Script& script = scene.ranks[rank];
    const Setting& setting = scenario.ranks[rank];
    bound = std::max(bound, bound_by_cores(script, setting, played.ranks[rank]));
    const Times own = outside_of(script, setting, played.ranks[rank], unchanged.ranks[rank]);
    for (const Activity activity : kEvery<Activity>)
      outside[activity] = rank == 0 ? own[activity] : std::max(outside[activity], own[activity]);
    once =
        std::max(once, (script.first_batch + setting.once / script.run_steps()) * scenario.samples);
    restarts_in_evaluation = std::max(restarts_in_evaluation, script.restarts_in_evaluation);
  }

  step.lacks_cores = bound > played.step * kNotablyLonger;
  step.whole = bound + once;
  step.path.time[Activity::kData] += step.whole - played.step;
  for (const Activity activity : kEvery<Activity>) {
    step.whole += outside[activity];
    step.path.time[activity] += outside[activity];
  }
  step.whole = std::max(step.whole, 1.0);
  step.steady = step.whole - once - outside[Activity::kEvaluation] - restarts_in_evaluation;
  return step;
}

}  // namespace stoker::replay
