#include "diagnose/rules.h"

namespace stoker::diagnose {
namespace {

// Every model has some such kernels. Up to this share of their time, that is ordinary.
constexpr double kOrdinaryAtRoof = 0.25;

/// Those in chains are `unfused-ops`.
bool is_at_roof(const Task& task) { return task.at_roof && !task.absorbed; }

}  // namespace

std::optional<Finding> memory_bound(const ReplayedRun& run) {
  const std::optional<Affected> affected =
      affected_scripts(run, [](const Script& script) { return script.time_of(is_at_roof); });
  if (!affected) return std::nullopt;
  const Script& script = *affected->script;
  const SomeTasks bound = tasks_that(script, is_at_roof);
  const devices::GpuPeaks peaks = script.peaks.value();

  Finding finding = affected->finding;
  finding.id = "memory-bound";
  finding.title = "Kernels run as fast as the GPU's memory allows";
  finding.evidence = {
      (each_step(script, bound.count, "kernel") +=
       {" near the peak of {}/s: ", {Bytes{std::llround(peaks.bytes_per_second())}}}) +=
      part_of_step(script, bound.time),
      {"The costliest is {}; see the rest with --view roofline", {bound.costliest}}};
  finding.ordinary = bound.time < kOrdinaryAtRoof * kernel_time(script);
  if (2 * script.time_of([](const Task& task) { return is_at_roof(task) && task.at_roof > 2; }) >
      bound.time) {
    finding.fix = {
        "Halve their bytes: keep these tensors in torch.{}, by .to() or under "
        "torch.autocast(\"cuda\")",
        {std::string{peaks.has_bf16 ? "bfloat16" : "float16"}}};
    finding.changes = {{Knob::kHalveBytes}};
  } else {
    finding.fix = {
        "Move fewer bytes a sample: a larger batch reads the weights less often, and "
        "torch.compile(model) saves passes."};
    finding.unpredicted = {
        "There is no prediction: these tensors have 16 bits already, and the trace does not show "
        "how many passes could "
        "go."};
  }
  return finding;
}

}  // namespace stoker::diagnose
