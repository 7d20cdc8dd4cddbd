// Changes to how ranks work together.

#include <algorithm>
#include <cmath>

#include "replay/effects/effects.h"
#include "replay/kernel_choice.h"
#include "replay/rank_costs.h"

namespace stoker::replay {
namespace {

// Past this many GPUs, a job leaves its host.
constexpr double kGpusOfOneHost = 8;

/// What each GPU of a ring sends, for each byte that is reduced.
double ring_traffic(double gpus) { return 2 * (gpus - 1) / gpus; }

}  // namespace

void shrink_exchanges(const Effect& effect) {
  // Waiting for ranks that the input lacks is in the durations, and does not shrink as surely.
  const bool matched = !effect.scene.meetings.empty();
  const double sure = matched ? effect.pick(0.85, 1, 1) : effect.pick(0.3, 0.85, 1);
  const bool compresses = effect.change.knob == Knob::kCompressGradients;
  const double left = compresses ? effect.pick(0.75, 0.56, 0.5) : 1 / effect.change.amount;
  const double factor = 1 - sure + sure * left;
  effect.scale_whole([&](const Task& task) { return reduces_gradients(task) ? factor : 1; });
  effect.setting.host[Activity::kCommunication] *= factor;
}

void deal_evenly(const Effect& effect) {
  Nanos sum = 0;
  for (const Script& script : effect.scene.ranks)
    sum += own_costs(script)[Activity::kData] / script.micro_batches();
  // Batches of mixed samples differ by chance, and each step takes the slowest rank's.
  effect.setting.loader.even_making =
      sum / static_cast<double>(effect.scene.ranks.size()) * effect.pick(1.25, 1.1, 1);
}

void level_ranks(const Effect& effect) {
  if (!effect.names_rank()) return;
  const Times usual = usual_costs(effect.scene, effect.change.ranks);
  const Times own = own_costs(effect.script);
  const auto factor = [&](Activity activity) {
    return own[activity] > usual[activity] ? usual[activity] / own[activity] : 1;
  };
  for (const Activity activity : {Activity::kOwnCode, Activity::kModel, Activity::kOptimizer,
                                  Activity::kLaunch, Activity::kAllocation})
    effect.setting.host[activity] *= factor(activity);
  effect.setting.loader.making *= factor(Activity::kData);
  effect.setting.late *= factor(Activity::kUnexplained);
  effect.scale_whole([&](const Task& task) {
    return task.kind == TaskKind::kCollective ? 1 : factor(task.activity());
  });
}

void start_together(const Effect& effect) {
  // At worst, only the profiler began late on some ranks, and the job itself loses nothing.
  effect.setting.late *= effect.pick(1, 0, 0);
}

void speed_up_rank(const Effect& effect) {
  if (!effect.names_rank()) return;
  const double factor = 1 / effect.change.amount;
  for (const Activity activity : kEvery<Activity>)
    effect.setting.host[activity] *= activity == Activity::kCommunication ? 1 : factor;
  effect.setting.loader.making *= factor;
  effect.setting.loader.cpu *= factor;
  effect.scale_whole(
      [&](const Task& task) { return task.kind == TaskKind::kCollective ? 1 : factor; });
}

void distribute(const Effect& effect) {
  // Each GPU gets a process and a loader of its own, and the model is no longer copied every step.
  const auto gpus = static_cast<double>(effect.script.summary.gpus.size());
  const double own_share = std::pow(std::max(gpus, 1.0), -effect.pick(0.5, 0.9, 1));
  effect.setting.host[Activity::kLaunch] *= own_share;
  effect.setting.loader.making *= own_share;
  effect.scale_whole([&](const Task& task) {
    return task.kind == TaskKind::kPeerCopy || task.kind == TaskKind::kCollective
               ? effect.pick(1, 0.5, 0.15)
               : 1;
  });
}

void set_gpus(const Effect& effect) {
  const Script& script = effect.script;
  const double now = gpus_of_job(script);
  const double wanted = effect.change.amount;
  effect.setting.copies = wanted / now;
  if (effect.setting.cores)
    *effect.setting.cores *=
        script.ranks_on_host / std::min(wanted, std::max(kGpusOfOneHost, script.ranks_on_host));
  const bool leaves_host = wanted > kGpusOfOneHost && now <= kGpusOfOneHost;
  if (now > 1) {
    const double factor = ring_traffic(wanted) / ring_traffic(now) *
                          (leaves_host ? effect.pick(8, 2.5, 1) : 1) *
                          std::pow(std::max(wanted / now, 1.0), effect.pick(0.3, 0.1, 0));
    effect.scale_whole(
        [&](const Task& task) { return task.kind == TaskKind::kCollective ? factor : 1; });
    effect.setting.host[Activity::kCommunication] *= factor;
    return;
  }
  if (wanted == 1) return;
  // In bytes a nanosecond: from PCIe or Ethernet to NVLink or InfiniBand. Backward hides a part.
  const double rate = leaves_host ? effect.pick(2, 15, 100) : effect.pick(6, 40, 200);
  const Nanos exchange = script.summary.setup.census.parameter_bytes * ring_traffic(wanted) / rate;
  const Nanos hidden = script.time_of([](const Task& task) {
    return task.phase == PhaseKind::kBackward;
  }) * effect.pick(0.3, 0.7, 0.9);
  effect.setting.added[Activity::kCommunication] +=
      exchange > 0 ? std::max(exchange - hidden, 0.1 * exchange)
                   : script.measured * effect.pick(0.8, 0.15, 0.02);
}

}  // namespace stoker::replay
