#include "base/text.h"
#include "diagnose/rules.h"
#include "replay/kernel_choice.h"

namespace stoker::diagnose {
namespace {

// FP8 takes work and care, and is worth them only where long products are this much of the kernels.
constexpr double kLeastProductShare = 0.5;

SomeTasks long_16_bit_products(const Script& script) {
  const replay::Precisions precisions{script};
  return tasks_that(script, [&](const Task& task) {
    return contains(precisions.of(task).value_or(""), "16") && replay::gains_from_fp8(script, task);
  });
}

}  // namespace

std::optional<Finding> fp8_candidate(const ReplayedRun& run) {
  const std::optional<Affected> affected = affected_scripts(run, [](const Script& script) {
    const std::optional<devices::GpuPeaks> peaks = replay::peak_proportions(script);
    const Nanos time = long_16_bit_products(script).time;
    return peaks && peaks->fp8 > 0 && time >= kLeastProductShare * kernel_time(script) ? time : 0;
  });
  if (!affected) return std::nullopt;
  const Script& script = *affected->script;
  const SomeTasks products = long_16_bit_products(script);

  Finding finding = affected->finding;
  finding.id = "fp8-candidate";
  finding.title = "16-bit matrix products dominate, on a GPU that has FP8";
  finding.evidence = {(each_step(script, products.count, "long product") += {": "}) +=
                      part_of_step(script, products.time),
                      {"The costliest is {}", {products.costliest}}};
  finding.fix = {
      "torchao.float8.convert_to_float8_training(model), then torch.compile(model). Or use "
      "Transformer Engine's "
      "layers under fp8_autocast()."};
  finding.changes = {{Knob::kPrecision, 0, "fp8"}};
  return finding;
}

}  // namespace stoker::diagnose
