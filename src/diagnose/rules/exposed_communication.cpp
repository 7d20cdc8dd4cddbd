#include <algorithm>
#include <map>
#include "analysis/totals.h"
#include "base/statistics.h"
#include "base/text.h"
#include "diagnose/rules.h"
#include "replay/kernel_choice.h"

namespace stoker::diagnose {
namespace {

// Ranks on the CPU share their cores with the exchange. Up to this share, that is ordinary.
constexpr double kOrdinaryOnCpu = 0.25;
// A micro-batch has exchanged its gradients if it communicates this share of what the busiest does.
constexpr double kWholeExchange = 0.3;
// What to accumulate where nothing is yet.
constexpr double kAccumulated = 4;

/// How many times a step exchanges its gradients.
double exchanges_a_step(const Script& script) {
  std::vector<Nanos> rounds{0};
  for (const replay::Action& action : script.actions) {
    const auto* const work = std::get_if<replay::Work>(&action);
    const auto* const launch = std::get_if<replay::Launch>(&action);
    if (work != nullptr && work->phase == PhaseKind::kForward && rounds.back() > 0)
      rounds.push_back(0);
    if (const auto* const meet = std::get_if<replay::Meet>(&action)) rounds.back() += meet->length;
    if (launch != nullptr && replay::reduces_gradients(script.tasks[launch->task]))
      rounds.back() += launch->length;
  }
  std::vector<Nanos> sorted = rounds;
  std::ranges::sort(sorted);
  const Nanos whole = kWholeExchange * sorted[sorted.size() * 9 / 10];
  return std::round(
      static_cast<double>(std::ranges::count_if(rounds, [&](Nanos time) { return time > whole; })) /
      script.step_count());
}

void advise_on_gradients(const Script& script, Finding& finding) {
  const SomeTasks wide = tasks_that(script, [&](const Task& task) {
    return replay::reduces_gradients(task) &&
           contains_any(script.names[task.name], {"_f32", "_float"});
  });
  if (const double times = std::min(exchanges_a_step(script), script.micro_batches()); times > 1) {
    finding.evidence.push_back(
        {"Gradients are exchanged {} times a step", {count(std::llround(times))}});
    finding.fix = {"Run all but the last micro-batch of a step under model.no_sync()"};
    finding.changes = {{Knob::kExchangesRarer, times}};
  } else if (2 * wide.time > script.time_of(replay::reduces_gradients)) {
    const bool bf16 =
        replay::peak_proportions(script).value_or(devices::GpuPeaks{.has_bf16 = false}).has_bf16;
    finding.fix = {
        "Halve the bytes: model.register_comm_hook(None, default_hooks.{}_compress_hook), from "
        "torch.distributed.algorithms.ddp_comm_hooks",
        {std::string{bf16 ? "bf16" : "fp16"}}};
    finding.changes = {{Knob::kCompressGradients}};
  } else {
    const auto more = count(std::llround(kAccumulated));
    finding.fix = {
        "Accumulate {} times as many batches a step, all but the last under model.no_sync(). That "
        "changes "
        "training as a batch {} times as large does.",
        {more, more}};
    finding.changes = {{Knob::kExchangesRarer, kAccumulated}};
  }
}

void advise_on_others(std::string_view kind, Finding& finding) {
  if (kind == "all_gather" || kind == "reduce_scatter") {
    finding.fix = {
        "With FSDP, set forward_prefetch=True and backward_prefetch=BackwardPrefetch.BACKWARD_PRE, "
        "keep parameters "
        "after forward (SHARD_GRAD_OP) if they fit, and shard within a host (HYBRID_SHARD)."};
  } else {
    finding.fix = {
        "Start these collectives earlier, with async_op=True, and compute something else before "
        "wait(). Or send 16 bits."};
  }
  finding.unpredicted = {
      "There is no prediction: the input does not show which work could overlap them."};
}

}  // namespace

std::optional<Finding> exposed_communication(const ReplayedRun& run) {
  if (!run.baseline) return std::nullopt;
  // The replay has taken waiting for a late rank out of it.
  double exposed = ratio(run.baseline->path[Activity::kCommunication], run.baseline->step);
  if (const auto gpu = analysis::mean_steady_gpu(run.ranks); gpu && may_lack_records(run))
    exposed = share(gpu->communication, gpu->span);
  const std::optional<Affected> affected = affected_scripts(run, [&](const Script& script) {
    return std::min(script.totals()[Activity::kCommunication], exposed * script.measured);
  });
  if (!affected) return std::nullopt;
  const Script& script = *affected->script;
  std::map<std::string_view, Nanos> kinds;
  for (const Task& task : script.tasks) {
    if (task.kind == replay::TaskKind::kCollective)
      kinds[replay::reduces_gradients(task) ? "gradients" : std::string_view{task.collective}] +=
          task.time;
  }
  const std::string_view kind =
      key_of_largest(kinds).value_or(script.summary.setup.census.operators > 0 ? "gradients" : "");

  Finding finding = affected->finding;
  finding.id = "exposed-communication";
  finding.title = "Collectives hold up the step";
  finding.evidence = {Sentence{may_lack_records(run)
                                   ? "Exposed, they take "
                                   : "On the critical path, overlapped or not, they take "} +=
                      part_of_step(script, finding.lost_share * script.measured)};
  if (!kinds.empty() && !kind.empty())
    finding.evidence.push_back(
        {"{} of their time is {}",
         {Share{ratio(kinds[kind], script.totals()[Activity::kCommunication])},
          std::string{kind == "gradients" ? "all_reduce" : kind}}});
  if (run.scenes.front().meetings.empty())
    finding.evidence.push_back(
        {run.distinct_ranks() > 1
             ? "That includes waiting for other ranks, which --view waits tells apart"
             : "That includes waiting for other ranks; analysed together, they would show a "
               "straggler"});
  if (script.summary.stalls.loop_site) finding.where = {*script.summary.stalls.loop_site};
  kind == "gradients" ? advise_on_gradients(script, finding) : advise_on_others(kind, finding);
  finding.ordinary = !script.on_gpu() && finding.lost_share < kOrdinaryOnCpu;
  return finding;
}

}  // namespace stoker::diagnose
