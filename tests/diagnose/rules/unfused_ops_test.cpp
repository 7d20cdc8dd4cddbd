#include "support/findings.h"
#include "support/gpu_job.h"

namespace stoker::testing {
namespace {

TEST_CASE("unfused-ops: 40% stays of all but the longest of a chain") {
  const auto run = repeat(4, [](GpuJob& job) {
                     job.launch("gemm", 10ms).launches(4, "elementwise", 10ms).sync();
                   }).analyse();
  const diagnose::Finding finding = shown("unfused-ops", run).value();
  CHECK(gain(finding) == about(50.0 / 32));
  CHECK(spelled(finding.fix) == "model = torch.compile(model)");
}

TEST_CASE("unfused-ops: layouts and the optimizer have fixes of their own") {
  CHECK(spelled(shown("unfused-ops", half_in("cudnn::nchwToNhwcKernel")).value().fix)
            .starts_with("model.to(memory_format"));
  const auto run = repeat(4, [](GpuJob& job) {
                     job.launch("gemm", 10ms).launches(4, "multi_tensor_apply_kernel", 10ms).sync();
                   }).analyse();
  CHECK(spelled(shown("unfused-ops", run).value().fix).starts_with("fused=True"));
}

TEST_CASE("unfused-ops: quiet about lone kernels between products, and a compiler's own") {
  CHECK_FALSE(shown("unfused-ops", half_in("elementwise")));
  CHECK_FALSE(shown("unfused-ops", repeat(4, [](GpuJob& job) {
                                     job.launches(4, "triton_poi_fused_add", 10ms).sync();
                                   }).analyse()));
}

}  // namespace
}  // namespace stoker::testing
