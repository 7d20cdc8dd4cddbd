#include "changes/trainer.h"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "base/text.h"

namespace stoker::changes {

std::optional<std::string> trainer_argument(std::string_view setting, std::string_view value) {
  static const std::map<std::string_view, std::string_view> arguments{
      {"workers", "dataloader_num_workers={}"},
      {"prefetch_factor", "dataloader_prefetch_factor={}"},
      {"persistent_workers", "dataloader_persistent_workers=True"},
      {"pin_memory", "dataloader_pin_memory=True"},
      {"ddp_bucket_mb", "ddp_bucket_cap_mb={}"},
      {"tf32", "tf32=True"},
      {"precision", "{}=True"},
      {"fused_optimizer", "optim=\"adamw_torch_fused\""},
      {"compile", "torch_compile=True"},
      {"cuda_graphs", "torch_compile_mode=\"reduce-overhead\""},
      {"batch", "per_device_train_batch_size={}"}};
  const auto found = arguments.find(setting);
  if (found == arguments.end() || is_one_of(value, {"fp32", "fp8"})) return std::nullopt;
  return fmt::format(fmt::runtime(found->second), value);
}

std::optional<std::string> trainer_argument(const Change& change) {
  if (change.knob == Knob::kPrecision) return trainer_argument("precision", change.text);
  const std::string_view setting = change.knob == Knob::kFuse ? "compile" : kKnobNames[change.knob];
  return trainer_argument(setting, std::to_string(std::llround(change.amount)));
}

}  // namespace stoker::changes
