#include "replay/kernel_choice.h"

#include <map>

#include "base/statistics.h"
#include "base/text.h"

namespace stoker::replay {
namespace {

// Casting and scaling the inputs takes about as long as FP8 saves in a shorter product.
constexpr Nanos kShortestFp8Product = 80e3;
// A kernel that leaves over half of the multiprocessors without a block,
constexpr double kSmallGrid = 0.5;
// and runs this long, is held up by that and not by its own start.
constexpr Nanos kLongForSmallGrid = 15e3;

}  // namespace

Precisions::Precisions(const Script& script) : script_(&script) {
  std::map<std::string_view, Nanos> times;
  for (const Task& task : script.tasks) {
    if (task.traits.precision) times[*task.traits.precision] += task.time;
  }
  usual_ = key_of_largest(times);
}

std::optional<std::string_view> Precisions::of(const Task& task) const {
  if (!task.traits.is_matrix_work()) return std::nullopt;
  // AMD's fp32 runs on its matrix cores, and NVIDIA's is TF32 there.
  const std::optional<std::string_view> precision =
      task.traits.precision ? task.traits.precision : usual_;
  const bool amd = contains_any(script_->names[task.name], {"Cijk_", "gtcx", "xdl"});
  return precision == "fp32" && task.traits.tensor_cores == true && !amd ? "tf32" : precision;
}

std::optional<devices::GpuPeaks> peak_proportions(const Script& script) {
  if (script.peaks) return script.peaks;
  // The GTX 16 series runs Turing's kernels without its tensor cores.
  if (script.summary.gpus.empty() || contains(script.summary.gpus.front().name.value_or(""), "GTX"))
    return std::nullopt;
  const auto named = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(script.names,
                               [&](const std::string& name) { return contains_any(name, words); });
  };
  if (named({"sm90_", "nvjet"})) return devices::peaks_of("H100", std::nullopt);
  // The weaker cards of each generation, so that no gain is overstated.
  if (named({"ampere_", "sm80_", "sm86_", "sm89_", "cutlass_80"}))
    return devices::peaks_of("A10", std::nullopt);
  if (named({"volta_", "turing_"}))
    return devices::GpuPeaks{
        .fp64 = 0.5, .fp32 = 14, .fp16 = 56, .gigabytes_per_second = 600, .has_bf16 = false};
  return std::nullopt;
}

bool gains_from_fp8(const Script& script, const Task& task) {
  return task.traits.kind == "matrix" && ratio(task.time, task.count) >= kShortestFp8Product &&
         !contains_any(ascii_lower(script.names[task.name]),
                       {"conv", "prop", "grad", "cudnn", "igemm", "gemv"});
}

double uploaded_bytes(const Script& script, bool pageable) {
  double bytes = 0;
  for (const Task& task : script.tasks)
    bytes += task.kind == TaskKind::kUpload && (task.pageable || !pageable)
                 ? static_cast<double>(task.bytes) * task.count
                 : 0;
  return bytes;
}

bool has_small_grid(const Task& task) {
  return task.kind == TaskKind::kKernel && task.fill && *task.fill < kSmallGrid &&
         task.phase != PhaseKind::kOptimizer && ratio(task.time, task.count) >= kLongForSmallGrid;
}

bool reduces_gradients(const Task& task) {
  return task.kind == TaskKind::kCollective && task.collective == "all_reduce" &&
         task.phase != PhaseKind::kForward;
}

bool is_fused_by(const Task& task, changes::Knob knob) {
  if (knob == changes::Knob::kChannelsLast) return task.transposes_images;
  const bool updates = task.phase == PhaseKind::kOptimizer || task.traits.kind == "optimizer";
  return task.absorbed && updates == (knob == changes::Knob::kFusedOptimizer);
}

bool matches(std::string_view name, std::string_view pattern) {
  const std::string text = ascii_lower(name);
  const std::string parts = ascii_lower(pattern);
  std::string_view rest = text;
  for (std::string_view left = parts; !left.empty(); left = after(left, "*")) {
    const std::string_view part = before(left, "*");
    if (!contains(rest, part)) return false;
    rest = after(rest, part);
  }
  return true;
}

}  // namespace stoker::replay
