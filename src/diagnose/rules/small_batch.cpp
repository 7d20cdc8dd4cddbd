#include <algorithm>
#include <cmath>
#include "base/text.h"
#include "diagnose/rules.h"
#include "replay/batch_memory.h"
#include "replay/effects/effects.h"

namespace stoker::diagnose {
namespace {

// Fixed cost dominates from this share of a step on. Below it, a larger batch would still be
// faster, as it nearly always is, but is a choice about training and no fault.
constexpr double kDominantShare = 0.7;
// With only a handful of samples, that share is lower.
constexpr double kHandful = 8;
constexpr double kDominantForHandful = 0.45;
// On a GPU, launching is the fixed cost. With more samples than this, graphs are the better fix.
constexpr double kSmallOnGpu = 16;
// A batch grown further than this in one go seldom trains alike.
constexpr double kMostGrowth = 8;

Nanos fixed_cost(const Script& script) {
  const std::optional<double> batch = script.batch();
  const replay::Times totals = script.totals();
  if (!batch || !script.has_steps() || script.batch_by_shape) return 0;
  if (script.on_gpu()) {
    const Nanos updating =
        script.time_of([](const Task& task) { return task.phase == PhaseKind::kOptimizer; });
    const Nanos growing = kernel_time(script) - updating;
    return *batch <= kSmallOnGpu && totals[Activity::kLaunch] > 2 * growing
               ? std::max(totals[Activity::kLaunch], updating)
               : 0;
  }
  // The loss and `zero_grad` are in the loop's own code. Slow lines of the user's are another
  // finding.
  const Nanos users = totals[Activity::kOwnCode] *
                      share(script.summary.hot_lines.own_code, script.summary.hot_lines.other);
  return totals[Activity::kOptimizer] + totals[Activity::kOwnCode] - users +
         totals[Activity::kModel] * replay::fixed_share_of_model(script, replay::Outlook::kLikely);
}

}  // namespace

std::optional<Finding> small_batch(const ReplayedRun& run) {
  const std::optional<Affected> affected = affected_scripts(run, fixed_cost);
  if (!affected || affected->finding.lost_share < kDominantShare / 2) return std::nullopt;
  const Script& script = *affected->script;
  const double batch = script.batch().value();
  double growth = kMostGrowth;
  while (growth >= 2 && replay::batch_memory(run, {{Knob::kBatchTimes, growth}})
                                .value_or(replay::BatchMemory{})
                                .fits() == false)
    growth /= 2;
  if (growth < 2) return std::nullopt;

  Finding finding = affected->finding;
  finding.id = "small-batch";
  finding.title = "Batches are so small that a step's fixed cost dominates";
  finding.verdict = {"An estimated {} of each step is fixed cost, for a batch of only {}.",
                     {Share{finding.lost_share}, count(std::llround(batch))}};
  finding.evidence = {{"A step of {} takes {}",
                       {counted(std::llround(batch * script.micro_batches()), "sample"),
                        duration_of(script.measured)}}};
  const replay::Times totals = script.totals();
  if (script.on_gpu()) {
    finding.evidence.push_back(
        {"Launching takes {} of that, and the kernels {}",
         {duration_of(totals[Activity::kLaunch]), duration_of(kernel_time(script))}});
  } else if (const Census& census = script.summary.setup.census; census.operators > 0) {
    finding.evidence.push_back(
        {"The optimizer takes {}, and the model {} for {} operators on {} of activations",
         {duration_of(totals[Activity::kOptimizer]), duration_of(totals[Activity::kModel]),
          count(std::llround(census.operators)), Bytes{std::llround(census.activation_bytes)}}});
  }
  const auto& loaders = script.summary.stalls.loaders;
  const auto loader = std::ranges::find_if(loaders, [&](const analysis::LoaderStalls& stalls) {
    return stalls.loader.batch_size == batch;
  });
  if (const auto& site = loader == loaders.end() ? script.summary.stalls.loop_site : loader->site)
    finding.where = {*site};
  finding.fix = {
      loader == loaders.end() ? "Take {} samples a batch" : "DataLoader(..., batch_size={})",
      {std::to_string(std::llround(batch * growth))}};
  finding.fix += {". That changes training: tune the learning rate again."};
  finding.changes = {{Knob::kBatch, batch * growth}};
  finding.ordinary = finding.lost_share <
                     (batch <= kHandful && !script.on_gpu() ? kDominantForHandful : kDominantShare);
  finding.covers = {"launch-bound", "low-occupancy"};
  return finding;
}

}  // namespace stoker::diagnose
