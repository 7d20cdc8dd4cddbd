#include "support/findings.h"
#include "support/gpu_job.h"

namespace stoker::testing {
namespace {

replay::ReplayedRun launching(Duration kernel) {
  return repeat(4, [&](GpuJob& job) { job.launches(200, "gemm", kernel, 40us).sync(); }).analyse();
}

TEST_CASE("launch-bound: with graphs, the kernels set the pace") {
  const diagnose::Finding finding = shown("launch-bound", launching(10us)).value();
  CHECK(gain(finding) == about(4));
  CHECK(spelled(finding.evidence.at(0)) ==
        "200 launches a step: each costs the host 40.0 us and runs for 10.0 us, on average");
}

TEST_CASE("launch-bound: quiet when kernels are just longer than their launches") {
  CHECK_FALSE(shown("launch-bound", launching(42us)));
}

}  // namespace
}  // namespace stoker::testing
