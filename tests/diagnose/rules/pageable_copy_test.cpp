#include "support/findings.h"
#include "support/gpu_job.h"

namespace stoker::testing {
namespace {

replay::ReplayedRun uploading(std::string_view memory, int bytes) {
  return repeat(
             5,
             [&](GpuJob& job) { job.fetch(10us).upload(memory, bytes, 44ms).launch("gemm", 56ms); })
      .analyse();
}

TEST_CASE("pageable-copy: 220 MB go at PCIe 4.0's rate in place of 5 GB/s") {
  const diagnose::Finding finding =
      shown("pageable-copy", uploading("Pageable", 220'000'000)).value();
  CHECK(gain(finding) == about(100.0 / 66));
  CHECK(spelled(finding.evidence.at(1)).starts_with("They move 220 MB at 5.00 GB/s"));
  CHECK(spelled(finding.fix) ==
        "DataLoader(..., pin_memory=True), and x.to(device, non_blocking=True)");
}

TEST_CASE("pageable-copy: quiet about pinned memory, and about a few bytes") {
  CHECK_FALSE(shown("pageable-copy", uploading("Pinned", 220'000'000)));
  CHECK_FALSE(shown("pageable-copy", uploading("Pageable", 64)));
}

}  // namespace
}  // namespace stoker::testing
