#include <algorithm>
#include "diagnose/rules.h"

#include "analysis/totals.h"

namespace stoker::diagnose {
namespace {

// With fewer launches, a graph has little to replace, and the input is hardly a model.
constexpr double kFewestLaunches = 10;
// A host that launches this much faster than the GPU works stays ahead of it, whatever else is
// fixed.
constexpr double kHostFarAhead = 0.2;

// Where the host's own code takes this many times as long, launching is not what to talk about.
constexpr double kDwarfedBy = 5;

// While kernels outlast their launches, a GPU that waits less than this for them is fed well
// enough.
constexpr double kWellFed = 0.1;
// A model has been compiled if this share of its kernels are the compiler's.
constexpr double kCompiledShare = 0.2;

bool is_launched(const Task& task) { return task.kind != replay::TaskKind::kCollective; }

}  // namespace

std::optional<Finding> launch_bound(const ReplayedRun& run) {
  const std::optional<Affected> affected = affected_scripts(run, [](const Script& script) {
    const Nanos launching = script.totals()[Activity::kLaunch];
    const bool many = tasks_that(script, is_launched).count >= kFewestLaunches;
    return many && launching >= kHostFarAhead * kernel_time(script) ? launching : 0;
  });
  if (!affected) return std::nullopt;
  const Script& script = *affected->script;
  const SomeTasks work = tasks_that(script, is_launched);
  const Nanos launching = script.totals()[Activity::kLaunch];

  Finding finding = affected->finding;
  finding.id = "launch-bound";
  finding.title = launching > work.time ? "Kernels are shorter than their launches"
                                        : "Launching falls behind the GPU in parts of the step";
  finding.evidence = {each_step(script, work.count, "launch", "launches") +=
                      {": each costs the host {} and runs for {}, on average",
                       {duration_of(launching / work.count), duration_of(work.time / work.count)}}};
  if (const auto idle =
          idle_for(script.summary, analysis::IdleCause::kLaunch, "while the host launches"))
    finding.evidence.push_back(*idle);
  // Launching that the GPU hides is not lost.
  const double exposed =
      std::min(finding.lost_share,
               ratio(run.baseline.value().path[Activity::kLaunch], run.baseline.value().step));
  finding.lost = scaled(finding.lost, exposed / finding.lost_share);
  finding.lost_share = exposed;
  if (script.summary.stalls.loop_site) finding.where = {*script.summary.stalls.loop_site};

  const bool compiled =
      kCompiledShare * work.count <
      tasks_that(
          script, [&](const Task& task) { return script.names[task.name].starts_with("triton_"); })
          .count;
  if (script.summary.is_pytorch) {
    finding.fix = {
        compiled
            ? R"(Add mode="reduce-overhead" to torch.compile, which replays CUDA graphs.)"
            : R"(model = torch.compile(model, mode="reduce-overhead"), which replays CUDA graphs.)"};
    finding.fix += {" If shapes vary, a larger batch spreads the launches."};
  } else {
    finding.fix = {
        "Capture the repeating launches in a CUDA graph and replay it, or give each kernel more "
        "work."};
  }
  finding.changes = {{Knob::kCudaGraphs}};
  finding.overlaps = true;
  const replay::Times& path = run.baseline.value().path;
  finding.ordinary =
      path[Activity::kOwnCode] > kDwarfedBy * path[Activity::kLaunch] || may_lack_records(run);
  const analysis::GpuLedger gpu =
      analysis::mean_steady_gpu({&script.summary, 1}).value_or(analysis::GpuLedger{});
  finding.waits_turn = launching < work.time &&
                       share(gpu.idle_by_cause[analysis::IdleCause::kLaunch], gpu.span) < kWellFed;
  finding.defers = {"unfused-ops"};
  return finding;
}

}  // namespace stoker::diagnose
