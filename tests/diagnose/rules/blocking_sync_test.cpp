#include "support/findings.h"
#include "support/gpu_job.h"

namespace stoker::testing {
namespace {

TEST_CASE("blocking-sync: without the wait, launching and the kernels overlap") {
  const auto run = repeat(5, [](GpuJob& job) {
                     job.launches(9, "tiny", 1us, 1ms).launch("gemm", 30ms, 1ms).sync();
                   }).analyse();
  const diagnose::Finding finding = shown("blocking-sync", run).value();
  CHECK(gain(finding) == about(40.0 / 30));
  CHECK(finding.where == std::vector<Site>{{"train.py", 5, "read_loss"}});
  CHECK(spelled(finding.evidence.at(1)) == "In aten::item (1 call a step)");
}

TEST_CASE("blocking-sync: quiet about a long wait after which the GPU has work at once") {
  CHECK_FALSE(
      shown("blocking-sync", repeat(5, [](GpuJob& job) {
                               job.launch("gemm", 30ms).launches(9, "tiny", 1us, 1ms).sync();
                             }).analyse()));
}

}  // namespace
}  // namespace stoker::testing
