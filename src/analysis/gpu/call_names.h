#pragma once

#include <cstdint>
#include <string_view>

namespace stoker::analysis {

/// What a call to CUDA's or HIP's runtime or driver does, as far as it bears on idle time.
enum class CallKind : std::uint8_t {
  kOther,
  kKernelLaunch,
  kCopy,
  kBlockingCopy,
  kBlocking,  ///< Returns only when the GPU has caught up.
  kAllocation,
  kStreamWait,
  kBeginCapture,
  kEndCapture,
};

CallKind call_kind(std::string_view name);

}  // namespace stoker::analysis
