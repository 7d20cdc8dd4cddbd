#include "support/findings.h"
#include "support/gpu_job.h"
#include "support/loop.h"

namespace stoker::testing {
namespace {

replay::ReplayedRun two_ranks_reducing(std::string_view kernel, bool overlapped) {
  const std::string rank =
      repeat(4, [&](GpuJob& job) {
        job.on_stream(8).in_operator("MmBackward0", "", [&] { job.launch(kernel, 40ms); });
        job.on_stream(7);
        if (!overlapped) job.wait_for_stream(8);
        job.launch("gemm", 60ms).sync();
      }).trace.json();
  return analyse_texts({rank, rank});
}

TEST_CASE(
    "exposed-communication: fp32 gradients can be halved, and all-gathers have no prediction") {
  const diagnose::Finding finding =
      shown("exposed-communication", two_ranks_reducing("ncclKernel_AllReduce_Sum_float", false))
          .value();
  CHECK(gain(finding) == about(100 / (60 + 40 * 0.56)));
  CHECK(spelled(finding.fix).find("bf16_compress_hook") != std::string::npos);
  CHECK_FALSE(shown("exposed-communication", two_ranks_reducing("ncclKernel_AllGather", false))
                  .value()
                  .predicted);
}

TEST_CASE("exposed-communication: quiet when computing hides it") {
  CHECK_FALSE(
      shown("exposed-communication", two_ranks_reducing("ncclKernel_AllReduce_Sum_float", true)));
}

TEST_CASE("exposed-communication: micro-batches that each exchange their gradients") {
  Loop loop{{.workers = 0}, {.census = {.operators = 1}}};
  for (int step = 0; step < 10; ++step) {
    for (int micro = 0; micro < 4; ++micro)
      loop.add(5ms, {.subject = 1, .kind = PhaseKind::kForward})
          .add(5ms, {.kind = PhaseKind::kBackward})
          .add(10ms, {.kind = PhaseKind::kCommunication});
    loop.add(1us, {.kind = PhaseKind::kOptimizer});
  }
  const diagnose::Finding finding = shown("exposed-communication", loop.analyse()).value();
  CHECK(spelled(finding.fix).ends_with("last micro-batch of a step under model.no_sync()"));
  // Of one rank alone, 15% is taken to be waiting for the others, which stays.
  CHECK(gain(finding) == about(80 / (40 + 40 * (0.15 + 0.85 / 4))));
}

}  // namespace
}  // namespace stoker::testing
