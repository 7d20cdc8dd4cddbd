// Changes to what the training thread does.

#include <algorithm>
#include <cmath>

#include "replay/effects/effects.h"

namespace stoker::replay {
namespace {

// Waking a thread and putting it to sleep again takes from 3 us on bare metal to this in a guest.
constexpr Nanos kDearestSwitch = 12e3;

/// What is left of the CPU's work once surplus threads are gone.
///
/// Two estimates are weighed. One takes off the time of the context switches that were counted, and
/// is good while that is a small part. The other builds the time up from the model's operators.
double left_without_surplus(const Effect& effect, double threads) {
  const Script& script = effect.script;
  const Times totals = script.totals();
  const Nanos now = totals[Activity::kModel] + totals[Activity::kOptimizer];
  const double cores = std::max(script.cores.value_or(threads), 1.0);
  const double switches =
      script.summary.process.switches_per_second.value_or(0) * script.measured / 1e9 / cores;
  const Nanos switching = switches * effect.pick(0.6, 0.8, 1) * kDearestSwitch;
  const Nanos by_switches =
      std::max(now - switching, now * cores / script.summary.setup.threads.value_or(1));
  const std::optional<Nanos> expected = expected_model_time(script, threads);
  if (!expected) return std::min(1.0, ratio(by_switches, now));
  // An optimizer makes about ten passes over the parameters, at 10 GB/s.
  const Nanos by_operators = std::min(
      now, (*expected + script.summary.setup.census.parameter_bytes) * effect.pick(1.3, 1, 0.8));
  // Far more is left than the operators explain: threads that spin, or work that has no gradient.
  if (now - switches * kDearestSwitch >
      2 * (*expected + script.summary.setup.census.parameter_bytes))
    return ratio(by_switches * std::pow(by_operators / by_switches, effect.pick(0.25, 0.6, 0.9)),
                 now);
  const double weight =
      ratio(switching * switching, switching * switching + by_operators * by_operators);
  return std::min(1.0, ratio(weight * by_operators + (1 - weight) * by_switches, now));
}

}  // namespace

void set_threads(const Effect& effect) {
  const double now = effect.script.summary.setup.threads.value_or(1);
  const double had = std::max(effect.script.cores.value_or(now), 1.0);
  const double has = std::max(effect.setting.cores.value_or(effect.change.amount), 1.0);
  const double running = std::min(effect.change.amount, has);
  effect.setting.threads = static_cast<int>(effect.change.amount);
  if (effect.script.on_gpu()) return;
  // Operators gain less than their threads' number: from nothing for small ones to nearly all.
  const double before = std::min({now, had, has});
  const bool more = running > before;
  double factor = std::pow(before / running,
                           more ? effect.pick(0.2, 0.55, 0.85) : effect.pick(0.85, 0.55, 0.2));
  if (now > had) {
    const double left = left_without_surplus(effect, std::min(now, had));
    factor *= left + (1 - left) * std::max(effect.change.amount - has, 0.0) / (now - had);
  } else {
    // Threads without a core are woken and put to sleep for each operator.
    factor *= std::pow(std::max(effect.change.amount / has, 1.0), effect.pick(0.9, 0.45, 0.05));
  }
  // One thread that has to share its core with another process holds up all the others.
  if (effect.outlook == Outlook::kWorst && running > std::max(has - effect.script.cores_taken, 1.0))
    factor = std::max(factor, 1.0) * 3;
  for (const Activity activity : {Activity::kModel, Activity::kOptimizer, Activity::kEvaluation})
    effect.setting.host[activity] *= factor;
}

void defer_syncs(const Effect& effect) {
  effect.setting.lifted[Hold::kSync] = true;
  // Small copies beside large ones go with pinning.
  if (effect.script.origins.of_holds[Hold::kUpload].empty())
    effect.setting.lifted[Hold::kSmallUpload] = true;
}

void keep_allocations(const Effect& effect) {
  effect.setting.lifted[Hold::kAllocation] = true;
  effect.setting.host[Activity::kAllocation] *= effect.pick(0.03, 0, 0);
}

void capture_graphs(const Effect& effect) {
  // Copying inputs in, and the code that cannot be captured, stay on the host.
  effect.setting.host[Activity::kLaunch] *= effect.pick(0.45, 0.15, 0.04);
}

void run_own_code_less(const Effect& effect) {
  const double reach = std::min(1.0, effect.change.reach * effect.pick(0.97, 1, 1.02));
  effect.setting.own_code *= 1 - reach + reach / effect.change.amount;
  end_aftermath(effect, Activity::kOwnCode, 1 / effect.change.amount);
}

void save_less(const Effect& effect) {
  const double factor = 1 / effect.change.amount;
  effect.setting.host[Activity::kCheckpoint] *= factor;
  end_aftermath(effect, Activity::kCheckpoint, factor);
  effect.scale_whole(
      [&](const Task& task) { return task.phase == PhaseKind::kCheckpoint ? factor : 1; });
}

void freeze_gc(const Effect& effect) {
  analysis::Cost all;
  for (const analysis::Pauses& pauses : effect.script.summary.stalls.collections)
    all += pauses.cost;
  // What the loop itself makes is still collected, in about this long each time.
  const Nanos stays = static_cast<double>(all.count) * effect.pick(0.3e6, 0.15e6, 0);
  effect.setting.host[Activity::kGc] *=
      std::min(1.0, ratio(stays, nanos(all.wait)) + effect.pick(0.02, 0, 0));
  end_aftermath(effect, Activity::kGc);
}

}  // namespace stoker::replay
