#pragma once

#include <string_view>

#include "replay/script.h"

namespace stoker::diagnose {

/// Each can follow "spends its time on".
inline constexpr EnumMap<replay::Activity, std::string_view> kActivityWords{
    {"loading data", "restarting workers", "saving checkpoints", "collecting garbage", "evaluation",
     "the host's own code", "forward and backward", "the optimizer", "launching kernels",
     "synchronising", "allocating memory", "communication", "the GPU's kernels", "copies",
     "waiting that the input does not explain"}};

}  // namespace stoker::diagnose
