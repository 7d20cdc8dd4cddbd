#include <algorithm>
#include <cmath>
#include "base/text.h"
#include "diagnose/rules.h"

namespace stoker::diagnose {
namespace {

// Threads that have cores wait for one less than this share of the time, all together.
constexpr double kLeastQueueingPercent = 20;

double own_cores(const Script& script) {
  return std::max(1.0, std::floor(script.cores.value_or(1)));
}

int most_workers(const Script& script) {
  int most = 0;
  for (const replay::LoaderModel& loader : script.loaders)
    most = std::max(most, loader.workers.value_or(0));
  return most;
}

/// A run too short to have been sampled is judged by its settings alone.
bool has_surplus_threads(const Script& script) {
  return !script.on_gpu() && script.cores &&
         script.summary.setup.threads > std::ceil(*script.cores) &&
         script.summary.process.run_queue_percent.value_or(kLeastQueueingPercent) >=
             kLeastQueueingPercent;
}

/// Workers that keep up with time to spare, and take the core of the thread that feeds the GPU.
Nanos lost_to_workers(const Script& script) {
  const double queueing = script.summary.process.run_queue_percent.value_or(0);
  const bool crowds = script.on_gpu() && script.cores && most_workers(script) > own_cores(script) &&
                      queueing >= kLeastQueueingPercent;
  const replay::Times totals = script.totals();
  return crowds &&
                 totals[Activity::kLaunch] > std::max(kernel_time(script), totals[Activity::kData])
             ? std::min(queueing / 100, 0.5) * totals[Activity::kLaunch]
             : 0;
}

}  // namespace

std::optional<Finding> cpu_oversubscribed(const ReplayedRun& run) {
  const std::vector<const Script*> scripts = run.scripts();
  const auto crowded = std::ranges::find_if(
      scripts, [](const Script* script) { return has_surplus_threads(*script); });
  changes::Changes fix;
  if (crowded != scripts.end()) fix = {{Knob::kThreads, own_cores(**crowded)}};
  const double saved = fix.empty() ? 0 : 1 - 1 / replay::likely_speedup(run, fix);
  const std::optional<Affected> affected = affected_scripts(run, [&](const Script& script) {
    return has_surplus_threads(script) ? saved * script.measured : lost_to_workers(script);
  });
  if (!affected) return std::nullopt;
  const Script& script = *affected->script;
  const analysis::ProcessUsage& process = script.summary.process;
  const std::string cores = counted(std::llround(script.summary.setup.cores.value_or(1)), "core");
  const std::string beside =
      script.ranks_on_host > 1
          ? " in each of " + counted(std::llround(script.ranks_on_host), "rank")
          : "";
  const std::string own = std::to_string(std::llround(own_cores(script)));

  Finding finding = affected->finding;
  finding.id = "cpu-oversubscribed";
  finding.title = "More threads want to run than there are cores";
  finding.covers = {"small-batch", "launch-bound"};
  if (has_surplus_threads(script)) {
    finding.evidence = {{"PyTorch uses {} threads{}, on {}",
                         {count(script.summary.setup.threads.value_or(1)), beside, cores}}};
    finding.fix = {"torch.set_num_threads({}), or OMP_NUM_THREADS={} if the script sets none",
                   {own, own}};
    finding.changes = fix;
  } else {
    finding.evidence = {
        {"The loader has {} workers{}, on {}", {count(most_workers(script)), beside, cores}}};
    finding.fix = {"DataLoader(..., num_workers={})",
                   {std::to_string(std::llround(std::max(own_cores(script) - 1, 1.0)))}};
  }
  finding.verdict = Sentence{finding.evidence.front()} += {"."};
  if (process.run_queue_percent) {
    finding.evidence.push_back({"They wait for a core for {} in each {} step",
                                {duration_of(*process.run_queue_percent / 100 * script.measured),
                                 duration_of(script.measured)}});
    if (process.switches_per_second)
      finding.evidence.back() +=
          {", and are switched {} times",
           {count(std::llround(*process.switches_per_second * script.measured / 1e9))}};
  }
  return finding;
}

}  // namespace stoker::diagnose
