#include "replay/limits.h"

#include <fmt/format.h>

#include <algorithm>

#include "replay/kernel_choice.h"
#include "replay/rank_costs.h"

namespace stoker::replay {
namespace {

using changes::Knob;
using Obstacle = std::optional<std::string>;

// A replay that is off by half as much again has not understood the run.
constexpr double kWorstMisfit = 0.4;
// Past this, the network and the stragglers of a cluster decide, and the input shows neither.
constexpr double kMostGpusTimes = 64;

template <typename Test>
bool any_script(const ReplayedRun& run, const Test& test) {
  return std::ranges::any_of(run.scripts(), [&](const Script* script) { return test(*script); });
}

Obstacle to_workers(const ReplayedRun& run, Knob knob) {
  const auto any_loader = [&](const auto& test) {
    return any_script(
        run, [&](const Script& script) { return std::ranges::any_of(script.loaders, test); });
  };
  if (!any_loader([](const LoaderModel& loader) { return loader.workers || loader.has_workers; }))
    return "no DataLoader is read in the steps";
  if (knob == Knob::kWorkersTimes &&
      !any_loader([](const LoaderModel& loader) { return loader.has_workers; }))
    return "the loader has no workers to multiply; ask for a number, as in workers=4";
  if (knob == Knob::kWorkers &&
      !any_loader([](const LoaderModel& loader) { return loader.workers.has_value(); }))
    return "a trace does not say how many workers there were; ask for a multiple, as in workers=2x";
  return std::nullopt;
}

Obstacle to_precision(const Script& script, const changes::Changes& all, std::string_view wanted) {
  const auto swap = std::ranges::find(all, Knob::kGpu, &changes::Change::knob);
  const std::optional<devices::GpuPeaks> peaks =
      swap == all.end() ? peak_proportions(script) : devices::peaks_of(swap->text, std::nullopt);
  const std::string name =
      swap == all.end() ? script.summary.gpus.front().name.value_or("this GPU") : swap->text;
  if (!peaks) return "the peak rates of this GPU are not known";
  if (!peaks->flop_per_second(wanted) || (wanted == "bf16" && !peaks->has_bf16))
    return fmt::format("{} has no {} units", name.empty() ? "this GPU" : name, wanted);
  const Precisions precisions{script};
  if (std::ranges::none_of(script.tasks,
                           [&](const Task& task) { return precisions.of(task).has_value(); }))
    return "no matrix kernel names its precision";
  return std::nullopt;
}

Obstacle to_gpu_change(const ReplayedRun& run, const changes::Changes& all,
                       const changes::Change& change) {
  const Script& script = run.scenes.front().ranks.front();
  if (!script.on_gpu()) return "this run used no GPU, so it cannot show how one would do";
  if (change.knob == Knob::kPrecision) return to_precision(script, all, change.text);
  if (change.knob == Knob::kGpu && !devices::peaks_of(change.text, std::nullopt))
    return "the peak rates of " + change.text + " are not known";
  if (change.knob == Knob::kGpus && change.amount > kMostGpusTimes * gpus_of_job(script))
    return fmt::format("one run cannot show how more than {} times its GPUs would do",
                       kMostGpusTimes);
  if (change.knob == Knob::kGpu && !script.peaks)
    return "the peak rates of this run's GPU are not known";
  const auto has_match = [&](const Script& one) {
    return std::ranges::any_of(one.names,
                               [&](const std::string& name) { return matches(name, change.text); });
  };
  if (change.knob == Knob::kKernel && !any_script(run, has_match))
    return "no kernel of the steps has that in its name; see them with --view kernels";
  return std::nullopt;
}

}  // namespace

std::optional<std::string> obstacle_to(const ReplayedRun& run, const changes::Changes& all,
                                       const changes::Change& change) {
  if (!run.baseline) return run.why_no_replay;
  if (!(run.baseline->misfit() <= kWorstMisfit))
    return "the replay does not come near the time that the steps took";
  const Script& script = run.scenes.front().ranks.front();
  switch (change.knob) {
    case Knob::kWorkers:
    case Knob::kWorkersTimes:
      return to_workers(run, change.knob);
    case Knob::kBatch:
      return script.batch() ? Obstacle{}
                            : "this input does not say how large a batch is; ask for a multiple, "
                              "as in batch=4x";
    case Knob::kCores:
    case Knob::kThreads:
      return script.cores && script.summary.setup.threads
                 ? Obstacle{}
                 : "only a recording of PyTorch shows cores and threads";
    case Knob::kRank: {
      const bool played = any_script(
          run, [&](const Script& one) { return one.summary.rank == change.ranks.front(); });
      if (!played) return "that rank is not among those that were replayed";
      return run.distinct_ranks() > 1 && run.scenes.front().meetings.empty()
                 ? "the ranks' collectives could not be matched"
                 : Obstacle{};
    }
    case Knob::kPrecision:
    case Knob::kGpu:
    case Knob::kGpus:
    case Knob::kKernel:
      return to_gpu_change(run, all, change);
    default:
      return std::nullopt;
  }
}

std::optional<std::string> assumption_of(const ReplayedRun& run, const changes::Change& change) {
  const Script& script = run.scenes.front().ranks.front();
  if (script.cores_taken > 0 && (change.knob == Knob::kWorkers || change.knob == Knob::kThreads))
    return "Other processes kept some of the cores busy. Only the low end assumes that they go on.";
  switch (change.knob) {
    case Knob::kPrecision:
    case Knob::kSinglePrecision:
    case Knob::kGpu:
      return "It rests on peak rates, not on this run, and real kernels get only a part of their "
             "ratio.";
    case Knob::kGpus:
      return "It rests on the usual rates of links between GPUs, not on this run. Each GPU keeps "
             "its batch.";
    case Knob::kBatch:
    case Knob::kBatchTimes:
      if (!script.on_gpu() && script.summary.setup.census.operators == 0)
        return "This input does not show how much of the model's time grows with the batch, so all "
               "of it is taken to.";
      if (script.batch_by_shape && change.knob == Knob::kBatch)
        return fmt::format(
            "The batch is taken to be {} now, by the first layer's input. What grows with it is "
            "estimated.",
            *script.batch_by_shape);
      return "One batch size was measured, so what grows with it is estimated from the operators.";
    case Knob::kWorkers:
    case Knob::kWorkersTimes:
      return script.cores ? Obstacle{}
                          : "A trace does not show whether cores are free for workers.";
    case Knob::kStartTogether:
      return "The input does not show why they begin apart.";
    case Knob::kThreads:
      return "One thread count was measured, so the cost of the others is estimated.";
    case Knob::kCudaGraphs:
      return script.summary.has_cpu_time
                 ? "Some code cannot be captured."
                 : "Some code cannot be captured, and profiling itself slows launching.";
    case Knob::kFuse:
    case Knob::kFusedOptimizer:
    case Knob::kChannelsLast:
      return "Which kernels would fuse is judged by their names and order.";
    case Knob::kExchangesRarer:
    case Knob::kCompressGradients:
      return run.scenes.front().meetings.empty()
                 ? "Without the other ranks, waiting for them cannot be told from transfer."
                 : Obstacle{};
    case Knob::kHalveBytes:
    case Knob::kFillGpu:
    case Knob::kClockTimes:
    case Knob::kDistributed:
      return "It rests on how such kernels usually scale, not on this run.";
    default:
      return std::nullopt;
  }
}

}  // namespace stoker::replay
