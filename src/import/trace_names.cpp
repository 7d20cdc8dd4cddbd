#include "import/trace_names.h"

#include <string>

#include "base/text.h"
#include "model/rank.h"

namespace stoker::import {
namespace {

std::string_view without_final_digits(std::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789") + 1);
}

bool is_collective(std::string_view name) {
  return name.starts_with("nccl:") || name.starts_with("gloo:") || name.starts_with("c10d::") ||
         name == "record_param_comms";
}

/// Ranges that people put around the parts of their loop. Only whole names count.
Role role_of_own_range(std::string_view name) {
  const std::string word = letters_of(name);
  if (is_one_of(word, {"forward", "fwd", "forwardpass", "modelforward"})) return Role::kForward;
  if (is_one_of(word, {"backward", "bwd", "backwardpass", "lossbackward"})) return Role::kBackward;
  if (is_one_of(word, {"optimizer", "optimizerstep", "optstep", "optimstep"})) return Role::kUpdate;
  if (is_one_of(word, {"checkpoint", "savecheckpoint", "checkpointsave"})) return Role::kSave;
  return Role::kNone;
}

}  // namespace

bool is_pytorch_annotation(std::string_view name) {
  return name.starts_with(kStepMarkerPrefix) || name.starts_with("enumerate(DataLoader)#") ||
         name.starts_with("Optimizer.") || name.starts_with("nccl:") || name.starts_with("gloo:") ||
         name == "DistributedDataParallel.forward" || name == "DataParallel.forward";
}

Role role_of_operator(std::string_view name) {
  if (is_collective(name)) return Role::kCollective;
  const bool backward = name.starts_with("autograd::engine::evaluate_function") ||
                        name.starts_with("torch::autograd::") ||
                        without_final_digits(name).ends_with("Backward");
  return backward ? Role::kBackward : Role::kNone;
}

Role role_of_annotation(std::string_view name) {
  if (name.starts_with(kStepMarkerPrefix)) return Role::kStepMarker;
  if (name.starts_with("enumerate(DataLoader)#")) {
    return contains(name, "MultiProcessing") ? Role::kFetchFromWorkers : Role::kFetch;
  }
  if (name.starts_with("Optimizer.step#")) return Role::kUpdate;
  if (name.starts_with("Optimizer.zero_grad#")) return Role::kZeroGrad;
  if (name.ends_with("DataParallel.forward")) return Role::kForward;
  if (name == "Python GC") return Role::kCollect;
  return is_collective(name) ? Role::kCollective : role_of_own_range(name);
}

Role role_of_frame(std::string_view name) {
  if (name.starts_with("nn.Module: ")) return Role::kForward;
  if (name == "<built-in function collect>") return Role::kExplicitCollect;
  if (contains(name, "torch/serialization.py(") && name.ends_with("): save")) return Role::kSave;
  if (contains(name, "safetensors/torch.py(") && name.ends_with("): save_file")) return Role::kSave;
  if (contains(name, "torch/utils/data/dataloader.py(") && name.ends_with("): __iter__")) {
    return Role::kLoaderStart;
  }
  return Role::kNone;
}

}  // namespace stoker::import
