#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stoker::devices {

/// The maker's figures for one device, dense, without sparsity.
struct GpuPeaks {
  // In TFLOP/s. Zero where it has no such unit.
  double fp64 = 0;  ///< On tensor cores, where they do it.
  double fp32 = 0;  ///< Without tensor cores.
  double tf32 = 0;
  double fp16 = 0;  ///< And bf16, if it has that.
  double fp8 = 0;
  double gigabytes_per_second = 0;
  bool has_bf16 = true;

  /// `precision` is "fp64", "fp32", "tf32", "fp16", "bf16" or "fp8".
  [[nodiscard]] std::optional<double> flop_per_second(std::string_view precision) const;
  [[nodiscard]] double bytes_per_second() const { return gigabytes_per_second * 1e9; }
};

/// By the name that the driver gives; nothing for a GPU that is not in the table, or a MIG slice.
std::optional<GpuPeaks> peaks_of(std::string_view name, std::optional<std::int64_t> memory_bytes);

/// The models in the table, such as "A100".
std::vector<std::string> known_gpus();

}  // namespace stoker::devices
