#include "support/findings.h"
#include "support/gpu_job.h"

namespace stoker::testing {
namespace {

TEST_CASE("fp32-math: TF32 on an A100, and fp16 with a scaler on a V100") {
  const diagnose::Finding a100 = shown("fp32-math", half_in("ampere_sgemm_128x64_nn")).value();
  CHECK(gain(a100) == about(2 / (1 + std::pow(8, -0.55))));
  CHECK(spelled(a100.fix).starts_with("torch.set_float32_matmul_precision"));
  CHECK(
      spelled(
          shown("fp32-math", half_in("volta_sgemm_128x64_nn", "Tesla V100-SXM2-32GB")).value().fix)
          .ends_with("GradScaler()"));
}

TEST_CASE("fp32-math: quiet about TF32, and on a GPU without tensor cores") {
  CHECK_FALSE(shown("fp32-math", half_in("cutlass_80_tensorop_s1688gemm")));
  CHECK_FALSE(shown("fp32-math", half_in("maxwell_sgemm_128x64_nn", "GeForce GTX 1080")));
  CHECK_FALSE(shown("fp32-math", half_in("volta_sgemm_128x64_nn", "GeForce GTX 1660 Ti")));
}

}  // namespace
}  // namespace stoker::testing
