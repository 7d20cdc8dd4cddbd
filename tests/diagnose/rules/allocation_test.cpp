#include "support/findings.h"
#include "support/gpu_job.h"

namespace stoker::testing {
namespace {

replay::ReplayedRun allocating_in(int steps) {
  return repeat(6,
                [&](GpuJob& job) {
                  if (steps-- > 0) job.call("cudaFree", 6ms).call("cudaMalloc", 4ms);
                  job.launch("gemm", 30ms).sync();
                })
      .analyse();
}

TEST_CASE("allocation: calls of the allocator in every step") {
  const diagnose::Finding finding = shown("allocation", allocating_in(6)).value();
  CHECK(gain(finding) == about(40.0 / 30));
  CHECK(finding.lost == 60ms);
}

TEST_CASE("allocation: quiet about an allocator that has stopped growing") {
  CHECK_FALSE(shown("allocation", allocating_in(2)));
}

}  // namespace
}  // namespace stoker::testing
