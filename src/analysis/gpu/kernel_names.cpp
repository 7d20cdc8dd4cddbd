#include "analysis/gpu/kernel_names.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "base/text.h"

namespace stoker::analysis {
namespace {

// The demangler recurses, and its output can be exponential in its input.
constexpr std::size_t kMaxMangledBytes = 1024;

void erase_all(std::string& text, std::string_view part) {
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at)) {
    text.replace(at, part.size(), part.size(), '.');
  }
}

/// Lower case, less the words that hold another's name and the architecture in cuBLAS's names.
std::string searchable(std::string_view raw) {
  std::string name = ascii_lower(demangled(raw));
  for (const std::string_view misleading :
       {"lambda", "rotary_embedding", "convert", "conversion", "reshape_and_cache"}) {
    erase_all(name, misleading);
  }
  if (const std::size_t at = name.find("nvjet_sm"); at != std::string::npos) {
    const std::size_t start = at + std::string_view{"nvjet_"}.size();
    if (const std::size_t end = name.find('_', start); end != std::string::npos)
      name.erase(start, end + 1 - start);
  }
  return name;
}

std::optional<std::string_view> kind_of(std::string_view name) {
  const auto has = [&](std::initializer_list<std::string_view> parts) {
    return contains_any(name, parts);
  };
  if (has({"nccl", "rccl", "deep_ep", "nvshmem", "multimem_all_reduce", "cross_device_reduce"}))
    return "communication";
  if (has({"multi_tensor_apply", "adam", "fusedsgd", "lamb"})) return "optimizer";
  if (has({"nchwtonhwc", "nhwctonchw", "batched_transpose", "transpose_"})) return "layout";
  if (has({"triton_poi_"})) return "element-wise";
  if (has({"triton_red_", "triton_per_"})) return "reduction";
  if (has({"triton_tem_"})) return "matrix";
  if (has({"flash_fwd", "flash_bwd", "flashattn", "fmha", "sdpa", "attn_fwd", "attention"}))
    return "attention";
  if (has({"embedding", "fbgemm_gpu"})) return "embedding";
  if (has({"gemm", "gemv", "nvjet", "cijk_", "xmma", "scudnn", "fprop", "dgrad", "wgrad",
           "winograd", "matmul", "bmm_", "conv"})) {
    return "matrix";
  }
  if (has({"layernorm", "layer_norm", "batchnorm", "batch_norm", "rmsnorm", "rms_norm", "groupnorm",
           "group_norm", "bn_fw", "bn_bw", "rowwisemoments", "gammabeta", "softmax"})) {
    return "normalisation";
  }
  if (has({"reduce_kernel", "devicereduce"})) return "reduction";
  if (has({"catarraybatchedcopy", "direct_copy", "indexselect", "gather", "scatter", "copybuffer"}))
    return "copy";
  if (has({"elementwise", "dropout"})) return "element-wise";
  return std::nullopt;
}

/// Such as "h884" or "s16816": an accumulator's letter and a tensor-core instruction's shape.
bool names_instruction(std::string_view name) {
  for (const std::string_view shape : {"884", "1688", "16816"}) {
    for (const char type : std::string_view{"hsidc"}) {
      if (contains(name, std::string{type}.append(shape))) return true;
    }
  }
  return false;
}

std::optional<bool> uses_tensor_cores(std::string_view name) {
  if (contains_any(name, {"ffma", "simt", "gemv"})) return false;
  if (contains_any(name, {"nvjet", "flash", "fmha", "xmma", "tensorop", "wmma", "gmma", "hmma",
                          "_mi16x16", "_mi32x32", "xdl", "mfma"}) ||
      names_instruction(name) || contains(after(name, "igemm_"), "_gtcx")) {
    return true;
  }
  if (contains_any(name, {"sgemm", "scudnn", "dgemm", "hgemm"})) return false;
  return std::nullopt;
}

std::optional<std::string_view> precision_of(std::string_view name) {
  const auto has = [&](std::initializer_list<std::string_view> parts) {
    return contains_any(name, parts);
  };
  if (has({"e4m3", "e5m2", "nvjet_qq", "nvjet_qr"})) return "fp8";
  if (has({"bf16", "bfloat16", "nvjet_tst", "_bbs_", "_b_bs_"})) return "bf16";
  if (has({"tf32", "tfloat32"})) return "tf32";
  if (has({"f16", "fp16", "half", "h884", "h1688", "h16816", "hgemm", "nvjet_hsh", "_hhs_"}))
    return "fp16";
  if (has({"tensorop_s1688"})) return "tf32";
  if (has({"dgemm", "d884", "f64"})) return "fp64";
  if (has({"sgemm", "scudnn", "f32f32_f32f32", "_sb_", "_s_b_"})) return "fp32";
  return std::nullopt;
}

}  // namespace

bool is_collective_kernel(std::string_view name) {
  return contains_any(ascii_lower(name), {"nccl", "rccl"});
}

std::string demangled(std::string_view name) {
  std::string text{name};
  if (!name.starts_with("_Z") || name.size() > kMaxMangledBytes) return text;
  const std::unique_ptr<char, void (*)(void*)> plain{
      abi::__cxa_demangle(text.c_str(), nullptr, nullptr, nullptr), std::free};
  return plain ? plain.get() : text;
}

KernelTraits traits_of_kernel(std::string_view name) {
  const std::string words = searchable(name);
  KernelTraits traits{.kind = kind_of(words)};
  if (traits.is_matrix_work()) {
    traits.precision = precision_of(words);
    traits.tensor_cores = uses_tensor_cores(words);
  } else if (traits.kind) {
    traits.tensor_cores = false;
  }
  return traits;
}

}  // namespace stoker::analysis
