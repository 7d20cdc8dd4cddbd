#include <cmath>
#include "diagnose/rules.h"
#include "replay/kernel_choice.h"

namespace stoker::diagnose {
namespace {

// The last layers of most models have small grids. Up to this share of the kernels' time, that is
// ordinary.
constexpr double kOrdinarySmallGrids = 0.25;
// A batch grown further for these kernels alone would seldom fit.
constexpr double kMostFilling = 4;

}  // namespace

std::optional<Finding> low_occupancy(const ReplayedRun& run) {
  const std::optional<Affected> affected = affected_scripts(
      run, [](const Script& script) { return script.time_of(replay::has_small_grid); });
  if (!affected) return std::nullopt;
  const Script& script = *affected->script;
  const SomeTasks small = tasks_that(script, replay::has_small_grid);
  double fill = 0;
  for (const Task& task : script.tasks)
    fill += replay::has_small_grid(task) ? task.fill.value_or(0) * task.time / small.time : 0;
  const double times = fill * kMostFilling <= 1 ? kMostFilling : 2;

  Finding finding = affected->finding;
  finding.id = "low-occupancy";
  finding.title = "Grids are too small to fill the GPU";
  finding.evidence = {
      (each_step(script, small.count, "such kernel") += {": "}) += part_of_step(script, small.time),
      {"They have blocks for {} of the multiprocessors; the costliest is {}",
       {Share{fill}, small.costliest}}};
  const std::optional<double> batch = script.batch();
  finding.fix = batch
                    ? Sentence{"Take batches of {}", {std::to_string(std::llround(*batch * times))}}
                    : Sentence{"Take batches {} times as large", {count(std::llround(times))}};
  finding.fix += {", or join small products into one, as torch.bmm does."};
  if (!script.summary.is_pytorch)
    finding.fix = {
        "Give these kernels {} times as many blocks: more work a launch, or less a block.",
        {count(std::llround(times))}};
  finding.changes = {{Knob::kFillGpu, times}};
  finding.ordinary = small.time < kOrdinarySmallGrids * kernel_time(script);
  return finding;
}

}  // namespace stoker::diagnose
