// Changes to the loader.

#include <algorithm>
#include <cmath>

#include "replay/effects/effects.h"
#include "replay/kernel_choice.h"
#include "replay/step_time.h"

namespace stoker::replay {
namespace {

// Workers that use this share of the cores are slow for want of one, not for want of a disk.
constexpr double kCrowdedShare = 0.7;

const LoaderModel* busiest_loader(const Script& script) {
  std::vector<Nanos> waits(script.loaders.size());
  for (const Action& action : script.actions) {
    if (const auto* fetch = std::get_if<Fetch>(&action)) waits[fetch->loader] += fetch->measured;
  }
  return waits.empty() ? nullptr : &script.loaders[std::ranges::max_element(waits) - waits.begin()];
}

/// Takes the wait for a core out of a batch's time, since the bound by cores puts it back.
void uncrowd(const Effect& effect) {
  const LoaderModel* const loader = busiest_loader(effect.script);
  if (loader == nullptr || !loader->has_workers || !loader->cpu || !effect.script.cores ||
      effect.setting.loader.uncrowded)
    return;
  effect.setting.loader.uncrowded = true;
  const double on_core = std::min(1.0, ratio(*loader->cpu, loader->making));
  const double workers = loader->workers.value_or(1);
  if (on_core * workers >= kCrowdedShare * std::max(*effect.script.cores - 1, 1.0))
    effect.setting.loader.making *=
        std::max(on_core, std::min(1.0, (*effect.script.cores - 1) / workers));
}

/// Forking one worker and opening its queues, in nanoseconds.
Nanos worker_start(const Effect& effect) { return effect.pick(30e6, 12e6, 5e6); }

void start_using_workers(const Effect& effect, const LoaderModel& loader) {
  const Script& script = effect.script;
  // Each tensor comes as a file descriptor over a socket of its own, and then has its pages mapped.
  // bench/replay_assumptions.py measures both.
  const double bytes = uploaded_bytes(script) / script.micro_batches();
  effect.setting.loader.new_handover =
      effect.pick(4e6, 2e6, 0.7e6) + bytes * effect.pick(0.25, 0.1, 0.05);
  // A worker on another core lowers the boost clock by a few percent, and on a sibling thread takes
  // far more.
  const Nanos loading = script.totals()[Activity::kData];
  const double active =
      std::min(1.0, ratio(loader.cpu ? *loader.cpu * script.micro_batches() : loading,
                          script.measured - loading));
  if (free_cores(script, effect.setting) == 0.0) return;
  for (const Activity activity :
       {Activity::kLaunch, Activity::kModel, Activity::kOptimizer, Activity::kOwnCode})
    effect.setting.host[activity] *= 1 + active * effect.pick(0.3, 0.05, 0);
}

}  // namespace

void set_workers(const Effect& effect) {
  const LoaderModel* const loader = busiest_loader(effect.script);
  if (loader == nullptr) return;
  const double now = loader->workers.value_or(0);
  const double wanted = effect.change.amount;
  LoaderSetting& setting = effect.setting.loader;
  setting.workers = static_cast<int>(wanted);
  if (wanted == now) return;
  uncrowd(effect);
  if (effect.outlook == Outlook::kWorst && effect.setting.cores)
    *effect.setting.cores = std::max(*effect.setting.cores - effect.script.cores_taken, 1.0);
  if (now == 0) start_using_workers(effect, *loader);
  if (now > 0 && wanted > now) end_aftermath(effect, Activity::kData, now / wanted);
  // Workers slow each other, in caches and on the disk. Where cores are not known, some may have
  // none.
  if (wanted > now)
    setting.making *= effect.script.cores ? effect.pick(1.25, 1.05, 1) : effect.pick(1.6, 1.1, 1);
  if (effect.script.first_batch > 0) effect.setting.once += (wanted - now) * worker_start(effect);
  if (wanted == 0) effect.setting.host[Activity::kRestart] = 0;
  if (loader->restarts || now == 0)
    effect.setting.added[Activity::kRestart] +=
        effect.script.passes * std::max(wanted - now, 0.0) * worker_start(effect);
}

void multiply_workers(const Effect& effect) {
  const LoaderModel* const loader = busiest_loader(effect.script);
  if (loader == nullptr) return;
  const double factor = effect.change.amount;
  if (loader->workers) {
    const Change change{Knob::kWorkers, std::min<double>(std::ceil(*loader->workers * factor),
                                                         changes::kMostWorkers)};
    return set_workers(
        {change, effect.outlook, effect.scene, effect.script, effect.setting, effect.samples});
  }
  effect.setting.loader.making /= factor > 1 ? std::pow(factor, effect.pick(0.5, 0.9, 1)) : factor;
}

void keep_workers(const Effect& effect) {
  // A new pass still has to reach each worker.
  effect.setting.host[Activity::kRestart] *= effect.pick(0.04, 0.01, 0);
  end_aftermath(effect, Activity::kRestart);
}

void keep_iterator(const Effect& effect) {
  effect.setting.loader.new_passes = false;
  effect.setting.host[Activity::kRestart] = 0;
}

void read_faster(const Effect& effect) {
  // The kernel's own work on reads from a disk goes too, and that counted as computing.
  const double computing = effect.pick(1, 0.8, 0.5);
  const double waiting = std::clamp(effect.change.amount, 0.0, 1.0);
  effect.setting.loader.making *=
      ((1 - waiting) * computing) + (waiting * effect.pick(0.3, 0.03, 0));
  effect.setting.loader.cpu *= computing;
}

void index_whole_batches(const Effect& effect) {
  // The sampler's list of indices and the copy stay.
  const double left = effect.pick(0.4, 0.15, 0.05);
  effect.setting.loader.making *= left;
  effect.setting.loader.cpu *= left;
}

void collate_plainly(const Effect& effect) {
  const auto slow = std::ranges::max_element(
      effect.script.summary.stalls.loaders, {},
      [](const analysis::LoaderStalls& stalls) { return stalls.handovers.wait; });
  if (slow == effect.script.summary.stalls.loaders.end()) return;
  const Nanos each = ratio(nanos(slow->handovers.wait), static_cast<double>(slow->handovers.count));
  effect.setting.loader.handover *=
      std::min(1.0, effect.pick(4e6, 1.5e6, 0.5e6) / std::max(each, 1.0));
}

void set_cores(const Effect& effect) {
  const double cores = effect.change.amount / effect.script.ranks_on_host;
  effect.setting.cores = cores;
  uncrowd(effect);
  // Threads that lose their cores take turns.
  const double used = std::min<double>(effect.script.summary.setup.threads.value_or(1),
                                       effect.script.cores.value_or(cores));
  for (const Activity activity : {Activity::kModel, Activity::kOptimizer})
    effect.setting.host[activity] *=
        std::pow(std::max(1.0, used / cores), effect.pick(1, 0.7, 0.4));
}

}  // namespace stoker::replay
