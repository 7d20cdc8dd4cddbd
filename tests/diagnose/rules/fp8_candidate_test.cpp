#include "support/findings.h"
#include "support/gpu_job.h"

namespace stoker::testing {
namespace {

TEST_CASE("fp8-candidate: long bf16 products on an H100") {
  CHECK(
      gain(shown("fp8-candidate", half_in("nvjet_tst_128x256", "NVIDIA H100 80GB HBM3")).value()) ==
      about(2 / (1 + std::pow(2, -0.55))));
}

TEST_CASE("fp8-candidate: not on an A100, and not for convolutions") {
  CHECK_FALSE(shown("fp8-candidate", half_in("ampere_bf16_s16816gemm")));
  CHECK_FALSE(shown("fp8-candidate",
                    half_in("sm90_xmma_fprop_implicit_gemm_bf16", "NVIDIA H100 80GB HBM3")));
}

}  // namespace
}  // namespace stoker::testing
