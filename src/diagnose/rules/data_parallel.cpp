#include "base/text.h"
#include "diagnose/rules.h"

namespace stoker::diagnose {

std::optional<Finding> data_parallel(const ReplayedRun& run) {
  const auto is_copying = [](const Task& task) {
    return task.kind == replay::TaskKind::kPeerCopy || task.kind == replay::TaskKind::kCollective;
  };
  const std::optional<Affected> affected = affected_scripts(run, [](const Script& script) {
    const auto gpus = static_cast<double>(script.summary.gpus.size());
    // One process launches for all of the GPUs, where each could have its own.
    return script.summary.setup.data_parallel && gpus > 1
               ? script.totals()[Activity::kLaunch] * (1 - 1 / gpus)
               : 0;
  });
  if (!affected) return std::nullopt;
  const Script& script = *affected->script;
  const std::size_t gpus = script.summary.gpus.size();

  Finding finding = affected->finding;
  finding.id = "data-parallel";
  finding.title = "nn.DataParallel drives every GPU from one process";
  finding.evidence = {Sentence{"Launching for {} takes ", {counted(gpus, "GPU")}} +=
                      part_of_step(script, script.totals()[Activity::kLaunch]),
                      {"Copying the model and its results between them takes each {} a step",
                       {duration_of(script.time_of(is_copying) / static_cast<double>(gpus))}}};
  if (script.summary.stalls.loop_site) finding.where = {*script.summary.stalls.loop_site};
  finding.fix = {
      "model = DistributedDataParallel(model), with a DistributedSampler and 1/{} of the batch, "
      "started by "
      "torchrun --nproc-per-node {}",
      {count(gpus), count(gpus)}};
  finding.changes = {{Knob::kDistributed}};
  finding.covers = {"launch-bound", "exposed-communication", "small-batch"};
  return finding;
}

}  // namespace stoker::diagnose
