// A model on the CPU is slow just after a stall: its data has left the caches, its threads have
// gone to sleep, and after a fork it copies each page that it writes. That time goes with the
// stall.

#include <algorithm>

#include "replay/effects/effects.h"

namespace stoker::replay {
namespace {

// A shorter stall leaves the caches and the threads as they were.
constexpr Nanos kShortestColdStall = 5e6;
// Fewer steps with a stall, or without one, differ too much by chance to be compared.
constexpr double kFewestCompared = 3;
// No more of a model's time than this is put down to the stalls before it.
constexpr double kMostAftermath = 0.4;

struct StepsAlike {
  double count = 0;
  Nanos model = 0;
};

Nanos stall_in(const Script& script, const Action& action, Activity stall) {
  if (const auto* pass = std::get_if<NewPass>(&action))
    return stall == Activity::kRestart && script.loaders[pass->loader].restarts ? kShortestColdStall
                                                                                : 0;
  if (const auto* fetch = std::get_if<Fetch>(&action))
    return stall == Activity::kData ? fetch->measured : 0;
  const auto* const work = std::get_if<Work>(&action);
  return work != nullptr && work->activity == stall ? work->length : 0;
}

}  // namespace

void end_aftermath(const Effect& effect, Activity stall, double left) {
  const Script& script = effect.script;
  if (script.on_gpu()) return;
  StepsAlike cold;
  StepsAlike warm;
  for (std::size_t step = 0; step < script.steps.size(); ++step) {
    Nanos stalled = 0;
    Nanos model = 0;
    for (const Action& action : script.actions_of(step)) {
      stalled += stall_in(script, action, stall);
      model += stall_in(script, action, Activity::kModel) +
               stall_in(script, action, Activity::kOptimizer);
    }
    StepsAlike& alike = stalled >= kShortestColdStall ? cold : warm;
    ++alike.count;
    alike.model += model;
  }
  // bench/replay_assumptions.py measures about 1.3 ms, whatever the model's size.
  const Nanos each = std::min(cold.count, warm.count) >= kFewestCompared
                         ? cold.model / cold.count - warm.model / warm.count
                         : effect.pick(0.5e6, 1.3e6, 1.8e6);
  const double part =
      std::clamp(ratio(each * cold.count, cold.model + warm.model), 0.0, kMostAftermath);
  for (const Activity activity : {Activity::kModel, Activity::kOptimizer})
    effect.setting.host[activity] *= 1 - part * (1 - left);
}

}  // namespace stoker::replay
