#include "analysis/gpu/call_names.h"

#include "base/text.h"

namespace stoker::analysis {

CallKind call_kind(std::string_view name) {
  if (contains_any(name, {"LaunchKernel", "LaunchCooperativeKernel", "GraphLaunch"})) {
    return CallKind::kKernelLaunch;
  }
  if (contains(name, "Synchronize")) return CallKind::kBlocking;
  if (contains(name, "Memcpy") && !contains(name, "Node"))
    return contains(name, "Async") ? CallKind::kCopy : CallKind::kBlockingCopy;
  if (contains_any(name,
                   {"Malloc", "Alloc", "Free", "HostRegister", "HostUnregister", "MemCreate",
                    "MemRelease", "MemMap", "MemUnmap", "MemSetAccess", "MemAddressReserve"})) {
    return CallKind::kAllocation;
  }
  if (contains(name, "StreamWait")) return CallKind::kStreamWait;
  if (contains(name, "StreamBeginCapture")) return CallKind::kBeginCapture;
  if (contains(name, "StreamEndCapture")) return CallKind::kEndCapture;
  return CallKind::kOther;
}

}  // namespace stoker::analysis
