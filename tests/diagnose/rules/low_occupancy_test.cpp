#include "support/findings.h"
#include "support/gpu_job.h"

namespace stoker::testing {
namespace {

std::optional<diagnose::Finding> with_blocks(int blocks, Duration length) {
  const std::string grid =
      R"("grid": [)" + std::to_string(blocks) + R"(, 1, 1], "block": [128, 1, 1])";
  return shown("low-occupancy",
               repeat(4, [&](GpuJob& job) { job.launch("scan", length, 3us, grid); }).analyse());
}

TEST_CASE("low-occupancy: ten blocks on a hundred multiprocessors") {
  const diagnose::Finding finding = with_blocks(10, 10ms).value();
  CHECK(gain(finding) == about(std::pow(4, 0.7)));
  CHECK(spelled(finding.evidence.at(1))
            .starts_with("They have blocks for 10% of the multiprocessors"));
}

TEST_CASE("low-occupancy: quiet about a grid that fills most, and kernels that are over at once") {
  CHECK_FALSE(with_blocks(60, 10ms));
  CHECK_FALSE(with_blocks(10, 10us));
}

}  // namespace
}  // namespace stoker::testing
