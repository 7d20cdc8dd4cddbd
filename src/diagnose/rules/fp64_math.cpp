#include "diagnose/rules.h"
#include "replay/kernel_choice.h"

namespace stoker::diagnose {

std::optional<Finding> fp64_math(const ReplayedRun& run) {
  const std::optional<Affected> affected =
      affected_scripts(run, [](const Script& script) { return script.time_of(replay::is_double); });
  if (!affected) return std::nullopt;
  const Script& script = *affected->script;
  const SomeTasks doubles = tasks_that(script, replay::is_double);

  Finding finding = affected->finding;
  finding.id = "fp64-math";
  finding.title = "Kernels compute in double precision";
  finding.evidence = {(each_step(script, doubles.count, "such kernel") += {": "}) +=
                      part_of_step(script, doubles.time),
                      {"The costliest is {}", {doubles.costliest}}};
  finding.fix = {
      "model.float(), and torch.from_numpy(x).float(): NumPy's arrays are float64 unless told "
      "otherwise."};
  finding.changes = {{Knob::kSinglePrecision}};
  finding.covers = {"memory-bound"};
  return finding;
}

}  // namespace stoker::diagnose
