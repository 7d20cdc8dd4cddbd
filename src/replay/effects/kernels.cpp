// Changes to how long kernels and copies take.

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "replay/effects/effects.h"
#include "replay/kernel_choice.h"

namespace stoker::replay {
namespace {

// A smaller copy does not reach the link's rate.
constexpr std::int64_t kLargeCopyBytes = 1 << 20;

/// In bytes a nanosecond, of this run's large copies from pinned memory.
std::optional<double> pinned_rate(const Script& script) {
  double bytes = 0;
  Nanos time = 0;
  for (const Task& task : script.tasks) {
    if (task.kind != TaskKind::kUpload || task.pageable || task.bytes < kLargeCopyBytes) continue;
    bytes += static_cast<double>(task.bytes) * task.count;
    time += task.time;
  }
  return time > 0 ? std::optional{bytes / time} : std::nullopt;
}

/// The factor on a kernel's time where a peak rate grows by `gain`. Real kernels get a part of it.
double by_peak(const Effect& effect, double gain, double worst, double likely, double best) {
  return std::pow(
      gain, -(gain > 1 ? effect.pick(worst, likely, best) : effect.pick(best, likely, worst)));
}

int bytes_of(std::string_view precision) {
  if (precision == "fp64") return 8;
  return contains(precision, "32") ? 4 : 2;
}

}  // namespace

void pin_memory(const Effect& effect) {
  effect.setting.lifted[Hold::kUpload] = effect.setting.lifted[Hold::kSmallUpload] = true;
  // PCIe 3.0 gives 11 to 13 GB/s, and 4.0, which came with bf16, twice that. Shared links give
  // less.
  const bool newer = effect.script.peaks && effect.script.peaks->has_bf16;
  const double rate =
      pinned_rate(effect.script).value_or(newer ? effect.pick(11, 22, 45) : effect.pick(7, 12, 13));
  effect.scale_work([&](const Task& task) {
    const bool moved = task.pageable && task.bytes > 0 && task.time > 0;
    return moved ? std::min(1.0, static_cast<double>(task.bytes) * task.count / rate / task.time)
                 : 1;
  });
  // Without workers, the loop itself copies each batch into pinned memory, at about 10 GB/s.
  effect.setting.loader.pinning =
      uploaded_bytes(effect.script, true) / effect.script.micro_batches() / effect.pick(5, 10, 20);
}

void set_precision(const Effect& effect) {
  const std::optional<devices::GpuPeaks> peaks =
      effect.setting.peaks ? effect.setting.peaks : peak_proportions(effect.script);
  if (!peaks) return;
  const std::string_view wanted = effect.change.text;
  const Precisions precisions{effect.script};
  const auto had = [&](const Task& task) -> std::optional<std::string_view> {
    const std::optional<std::string_view> own = precisions.of(task);
    if (!own || !peaks->flop_per_second(*own)) return std::nullopt;
    // Switching TF32 on does not widen what is narrower.
    const bool stays = (wanted == "tf32" && own != "fp32") || (own == "fp8" && wanted != "fp32");
    return stays ? std::nullopt : own;
  };
  const Nanos all =
      effect.script.time_of([&](const Task& task) { return precisions.of(task).has_value(); });
  // The other kernels move tensors of the sizes that the matrix kernels take.
  double narrowing = 0;
  for (const Task& task : effect.script.tasks) {
    if (const auto own = had(task))
      narrowing += ratio(task.time, all) * std::log2(1.0 * bytes_of(*own) / bytes_of(wanted));
  }
  effect.scale_work([&](const Task& task) {
    if (task.kind != TaskKind::kKernel || task.phase == PhaseKind::kOptimizer ||
        task.traits.kind == "optimizer")
      return 1.0;
    if (!task.traits.is_matrix_work()) return by_peak(effect, std::exp2(narrowing), 0.1, 0.55, 0.9);
    const std::optional<std::string_view> own = had(task);
    if (!own) return 1.0;
    const std::string_view used =
        wanted == "fp8" && !gains_from_fp8(effect.script, task) ? "bf16" : wanted;
    const double gain =
        peaks->flop_per_second(used).value_or(1) / peaks->flop_per_second(*own).value_or(1);
    // Where peaks are alike, as fp64's and fp32's can be, fewer bytes still help.
    const double bytes = std::sqrt(1.0 * bytes_of(*own) / bytes_of(used));
    return by_peak(effect, bytes > 1 ? std::max(gain, bytes) : gain, 0.25, 0.55, 0.85);
  });
  // Autocast's casts, and FP8's scaling, are launches too.
  if (wanted == "fp8" || (narrowing > 0 && bytes_of(wanted) == 2))
    effect.setting.host[Activity::kLaunch] *= effect.pick(1.3, 1.15, 1.05);
}

void leave_doubles(const Effect& effect) {
  const std::optional<devices::GpuPeaks> peaks = peak_proportions(effect.script);
  const double gain = peaks ? std::max(peaks->fp32 / peaks->fp64, 1.5) : 2;
  effect.scale_work([&](const Task& task) {
    if (!is_double(task)) return 1.0;
    return task.traits.is_matrix_work() ? by_peak(effect, gain, 0.3, 0.75, 1)
                                        : by_peak(effect, 2, 0.5, 0.9, 1.3);
  });
}

void halve_bytes(const Effect& effect) {
  effect.scale_work([&](const Task& task) {
    return task.at_roof > 2 && !task.absorbed ? effect.pick(0.75, 0.56, 0.5) : 1;
  });
}

void fuse(const Effect& effect) {
  // A fused kernel still reads each further input, and backward needs some results kept.
  const double left = effect.change.knob == Knob::kChannelsLast ? effect.pick(0.6, 0.15, 0)
                                                                : effect.pick(0.75, 0.4, 0.15);
  const auto is_fused = [&](const Task& task) { return is_fused_by(task, effect.change.knob); };
  effect.scale_whole([&](const Task& task) { return is_fused(task) ? left : 1; });
  double all = 0;
  double gone = 0;
  for (const Task& task : effect.script.tasks) {
    all += task.count;
    gone += is_fused(task) ? task.count : 0;
  }
  effect.setting.host[Activity::kLaunch] *= 1 - ratio(gone, all) * (1 - left);
}

void fill_gpu(const Effect& effect) {
  effect.scale_work([&](const Task& task) {
    if (!has_small_grid(task)) return 1.0;
    return by_peak(effect, std::min(effect.change.amount, 1 / task.fill.value_or(1)), 0.3, 0.7, 1);
  });
}

void raise_clock(const Effect& effect) {
  if (!effect.names_rank()) return;
  // Memory keeps its own clock.
  effect.scale_work([&](const Task& task) {
    if (task.kind != TaskKind::kKernel) return 1.0;
    return task.traits.is_matrix_work() ? by_peak(effect, effect.change.amount, 0.5, 0.85, 1)
                                        : by_peak(effect, effect.change.amount, 0, 0.3, 0.7);
  });
}

void swap_gpu(const Effect& effect) {
  const std::optional<devices::GpuPeaks> other =
      devices::peaks_of(effect.change.text, std::nullopt);
  const std::optional<devices::GpuPeaks>& own = effect.script.peaks;
  if (!other || !own) return;
  const Precisions precisions{effect.script};
  const auto peak = [](const devices::GpuPeaks& peaks, std::string_view precision) {
    return peaks.flop_per_second(precision).value_or(
        (precision == "fp8" ? peaks.fp16 : peaks.fp32) * 1e12);
  };
  effect.scale_work([&](const Task& task) {
    if (task.kind != TaskKind::kKernel && task.kind != TaskKind::kOtherCopy) return 1.0;
    const std::optional<std::string_view> precision = precisions.of(task);
    if (!precision)
      return by_peak(effect, other->gigabytes_per_second / own->gigabytes_per_second, 0.5, 0.85, 1);
    return by_peak(effect, peak(*other, *precision) / peak(*own, *precision), 0.45, 0.8, 1);
  });
  effect.setting.peaks = other;
}

void speed_up_kernels(const Effect& effect) {
  std::vector<bool> chosen;
  chosen.reserve(effect.script.names.size());
  for (const std::string& name : effect.script.names)
    chosen.push_back(matches(name, effect.change.text));
  effect.scale_whole(
      [&](const Task& task) { return chosen[task.name] ? 1 / effect.change.amount : 1; });
}

}  // namespace stoker::replay
