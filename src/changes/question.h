#pragma once

#include <string>
#include <string_view>

#include "changes/change.h"

namespace stoker::changes {

/// What a user asks with `--what-if`.
struct Question {
  std::string text;  ///< As typed.
  Changes changes;
};

inline constexpr std::string_view kQuestionExamples =
    "workers=8, batch=1000, batch=4x, precision=bf16, gpu=H100, gpus=8, cores=32, threads=4, "
    "kernel=gemm (twice as fast), kernel=flash*bwd:1.5, rank=3:2";

/// From text such as "workers=8,batch=4x". Throws `Error`.
Question parse_question(std::string_view text);

}  // namespace stoker::changes
