#include "support/findings.h"
#include "support/gpu_job.h"

namespace stoker::testing {
namespace {

TEST_CASE("fp64-math: products gain by the peaks, and other kernels by their bytes") {
  CHECK(gain(shown("fp64-math", half_in("volta_dgemm_64x64_nn", "Tesla T4")).value()) ==
        about(2 / (1 + std::pow(8.1 / 0.25, -0.75))));
  CHECK(gain(shown("fp64-math", half_in("elementwise_kernel<4, Add<double>>(int)")).value()) ==
        about(2 / (1 + std::pow(2, -0.9))));
}

TEST_CASE("fp64-math: quiet about a double that only accumulates floats") {
  CHECK_FALSE(shown("fp64-math", half_in("reduce_kernel<512, Sum<double, float>>(int)")));
}

}  // namespace
}  // namespace stoker::testing
