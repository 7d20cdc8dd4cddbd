// The recorder reads every CUPTI's records through the newest structures. That holds only while
// each field that it uses lies where CUDA 12.0 had it.

#include <cupti.h>

#include <cstddef>

#include "support/testing.h"

// NOLINTNEXTLINE(*-macro-usage): `offsetof` takes no pointer to a member.
#define SAME(field) CHECK(offsetof(Old, field) == offsetof(New, field))

namespace stoker::testing {
namespace {

template <typename Old, typename New>
void check_work() {
  SAME(start);
  SAME(end);
  SAME(deviceId);
  SAME(streamId);
  SAME(correlationId);
  SAME(graphId);
}

TEST_CASE("CUPTI's kernels are laid out as in CUDA 12.0") {
  using Old = CUpti_ActivityKernel9;
  using New = CUpti_ActivityKernel11;
  check_work<Old, New>();
  SAME(name);
  SAME(gridX);
  SAME(blockZ);
  SAME(registersPerThread);
  SAME(staticSharedMemory);
  SAME(dynamicSharedMemory);
  SAME(localMemoryPerThread);
}

TEST_CASE("CUPTI's copies are laid out as in CUDA 12.0") {
  using Old = CUpti_ActivityMemcpy5;
  using New = CUpti_ActivityMemcpy6;
  check_work<Old, New>();
  SAME(copyKind);
  SAME(srcKind);
  SAME(dstKind);
  SAME(bytes);
}

TEST_CASE("CUPTI's waits are laid out as in CUDA 12.0") {
  using Old = CUpti_ActivitySynchronization;
  using New = CUpti_ActivitySynchronization2;
  SAME(type);
  SAME(start);
  SAME(end);
  SAME(correlationId);
  SAME(streamId);
  SAME(cudaEventId);
}

TEST_CASE("CUPTI's allocations are laid out as in CUDA 12.0") {
  using Old = CUpti_ActivityMemory3;
  using New = CUpti_ActivityMemory4;
  SAME(memoryOperationType);
  SAME(memoryKind);
  SAME(correlationId);
  SAME(bytes);
  SAME(timestamp);
  SAME(deviceId);
}

TEST_CASE("CUPTI's overheads are laid out as in CUDA 12.0") {
  using Old = CUpti_ActivityOverhead;
  using New = CUpti_ActivityOverhead3;
  SAME(overheadKind);
  SAME(objectKind);
  SAME(objectId);
  SAME(start);
  SAME(end);
}

TEST_CASE("CUPTI's devices are laid out as in CUDA 12.0") {
  using Old = CUpti_ActivityDevice4;
  using New = CUpti_ActivityDevice6;
  SAME(id);
  SAME(name);
  SAME(uuid);
  SAME(isCudaVisible);
  SAME(globalMemorySize);
  SAME(numMultiprocessors);
  SAME(maxWarpsPerMultiprocessor);
  SAME(computeCapabilityMajor);
  SAME(computeCapabilityMinor);
}

}  // namespace
}  // namespace stoker::testing
