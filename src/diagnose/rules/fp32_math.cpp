#include "diagnose/rules.h"
#include "replay/kernel_choice.h"

namespace stoker::diagnose {
namespace {

// With less of the kernels' time in such products, other precision changes little.
constexpr double kLeastFp32Share = 0.1;

SomeTasks plain_fp32(const Script& script) {
  const replay::Precisions precisions{script};
  // Products of a matrix and a vector cannot use tensor cores.
  return tasks_that(script, [&](const Task& task) {
    return precisions.of(task) == "fp32" && !replay::matches(script.names[task.name], "gemv");
  });
}

}  // namespace

std::optional<Finding> fp32_math(const ReplayedRun& run) {
  const std::optional<Affected> affected = affected_scripts(run, [](const Script& script) {
    const Nanos time = plain_fp32(script).time;
    return replay::peak_proportions(script) && time >= kLeastFp32Share * kernel_time(script) ? time
                                                                                             : 0;
  });
  if (!affected) return std::nullopt;
  const Script& script = *affected->script;
  const devices::GpuPeaks peaks = replay::peak_proportions(script).value();
  const SomeTasks products = plain_fp32(script);
  // AMD's TF32 is off in most builds of its libraries.
  const bool tf32 =
      peaks.tf32 > peaks.fp32 && !script.summary.gpus.front().name.value_or("").starts_with("AMD");
  const std::string precision = tf32 ? "tf32" : std::string{peaks.has_bf16 ? "bf16" : "fp16"};

  Finding finding = affected->finding;
  finding.id = "fp32-math";
  finding.title = "Matrix work runs in fp32, and leaves the tensor cores unused";
  finding.evidence = {(each_step(script, products.count, "such kernel") += {": "}) +=
                      part_of_step(script, products.time),
                      {"The costliest is {}", {products.costliest}}};
  if (script.peaks)
    finding.evidence.push_back(
        {"This GPU's peak in {} is {} its peak in fp32",
         {precision, Factor{(tf32 ? peaks.tf32 : peaks.fp16) / peaks.fp32}}});
  if (!script.summary.is_pytorch) {
    finding.fix = {
        tf32
            ? "Allow TF32 in the framework, or give cuBLAS the math mode CUBLAS_TF32_TENSOR_OP_MATH"
            : "Turn on the framework's mixed precision, so that these products take 16 bits."};
  } else if (tf32) {
    finding.fix = {
        R"(torch.set_float32_matmul_precision("high"), and torch.backends.cudnn.allow_tf32 = True)"};
  } else {
    finding.fix = {
        peaks.has_bf16
            ? R"(Run forward under torch.autocast("cuda", dtype=torch.bfloat16))"
            : R"(Run forward under torch.autocast("cuda", dtype=torch.float16), with a torch.amp.GradScaler())"};
  }
  if (!tf32) finding.covers = {"memory-bound"};
  finding.changes = {{Knob::kPrecision, 0, precision}};
  return finding;
}

}  // namespace stoker::diagnose
