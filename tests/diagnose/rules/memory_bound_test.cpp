#include "support/findings.h"
#include "support/gpu_job.h"

namespace stoker::testing {
namespace {

/// Reads two tensors of 100 million elements and writes one. In fp32, an A100 needs 0.77 ms for
/// that.
std::optional<diagnose::Finding> adding(const std::string& type, Duration length) {
  const std::string inputs = R"("Input Dims": [[100000000], [100000000]], "Input type": [")" +
                             type + R"(", ")" + type + R"("])";
  return shown("memory-bound", repeat(4, [&](GpuJob& job) {
                                 job.in_operator("aten::add", inputs,
                                                 [&] { job.launch("elementwise", length); })
                                     .launch("other", length);
                               }).analyse());
}

TEST_CASE("memory-bound: half the bytes, where there are any to halve") {
  CHECK(gain(adding("float", 1ms).value()) == about(2 / 1.56));
  CHECK_FALSE(adding("c10::BFloat16", 500us).value().predicted);
}

TEST_CASE("memory-bound: quiet at half of the peak") { CHECK_FALSE(adding("float", 1540us)); }

}  // namespace
}  // namespace stoker::testing
