#include "analysis/gpu/kernel_names.h"

#include "support/testing.h"

namespace stoker::testing {
namespace {

std::string traits(std::string_view name) {
  const analysis::KernelTraits found = analysis::traits_of_kernel(name);
  std::string text =
      std::string{found.kind.value_or("?")} + " " + std::string{found.precision.value_or("?")};
  if (!found.tensor_cores) return text + " ?";
  return text + (*found.tensor_cores ? " yes" : " no");
}

TEST_CASE("a kernel's class, precision and tensor-core use") {
  CHECK(traits("sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n") == "matrix bf16 yes");
  CHECK(traits("sm80_xmma_fprop_implicit_gemm_f32f32_f32f32_f32_ffma") == "matrix fp32 no");
  CHECK(traits("nvjet_sm90_tst_128x256") == "matrix bf16 yes");
  CHECK(traits("cutlass::Kernel2<cutlass_80_tensorop_s1688gemm_64x64_16x6_nn>") ==
        "matrix tf32 yes");
  CHECK(traits("volta_sgemm_128x64_nn") == "matrix fp32 no");
  CHECK(traits("Cijk_Alik_Bljk_BBS_BH_MT128x128_MI16x16x16") == "matrix bf16 yes");
  CHECK(traits("flash_fwd_kernel<cutlass::half_t>") == "attention fp16 yes");
  CHECK(traits("my_own_kernel") == "? ? ?");
}

TEST_CASE("words that hold another class's name do not mislead") {
  CHECK(traits("elementwise_kernel<{lambda(int)#1}>") == "element-wise ? no");
  CHECK(traits("fbgemm_gpu::permute") == "embedding ? no");
  CHECK(traits("rotary_embedding_kernel") == "? ? ?");
  CHECK(traits("convertTensor_kernel") == "? ? ?");
}

TEST_CASE("mangled names are spelled out") {
  CHECK(analysis::demangled("_Z5saxpyifPfS_") == "saxpy(int, float, float*, float*)");
  CHECK(analysis::demangled("_Znot") == "_Znot");
}

}  // namespace
}  // namespace stoker::testing
