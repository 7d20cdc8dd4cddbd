#pragma once

// Which of a script's tasks a change to the kernels reaches. Rules and effects have to agree on it.

#include <optional>
#include <string_view>

#include "changes/change.h"
#include "replay/script.h"

namespace stoker::replay {

/// Of a matrix or attention kernel: "fp64", "fp32" (without tensor cores), "tf32", "fp16", "bf16"
/// or "fp8". Where its name does not say, that of most of the script's others.
class Precisions {
 public:
  explicit Precisions(const Script& script);

  [[nodiscard]] std::optional<std::string_view> of(const Task& task) const;

 private:
  const Script* script_;
  std::optional<std::string_view> usual_;
};

/// The GPU's peaks or, for one that is not in the table, those of the generation that its kernels
/// are named for. Only their proportions hold then.
std::optional<devices::GpuPeaks> peak_proportions(const Script& script);

/// A linear layer's product, long enough for FP8's casts to pay.
bool gains_from_fp8(const Script& script, const Task& task);
inline bool is_double(const Task& task) { return task.on_doubles; }
inline bool is_pageable_upload(const Task& task) {
  return task.pageable && task.kind == TaskKind::kUpload;
}
/// In a mean step; with `pageable`, only from such memory.
double uploaded_bytes(const Script& script, bool pageable = false);
bool has_small_grid(const Task& task);
bool reduces_gradients(const Task& task);
bool is_fused_by(const Task& task, changes::Knob knob);

/// Whether the pattern is in the name, in any letter case. A `*` stands for any text.
bool matches(std::string_view name, std::string_view pattern);

}  // namespace stoker::replay
