#pragma once

// What a kernel's name tells. Names are conventions, so no match means unknown.

#include <optional>
#include <string>
#include <string_view>

namespace stoker::analysis {

/// NCCL's or RCCL's: the kernels that the ledger counts as communication.
bool is_collective_kernel(std::string_view name);

/// The name as C++ source would spell it; unchanged if it is not mangled.
std::string demangled(std::string_view name);

struct KernelTraits {
  std::optional<std::string_view> kind;       ///< "matrix", "attention", "element-wise" and so on.
  std::optional<std::string_view> precision;  ///< Of the inputs of matrix and attention kernels.
  std::optional<bool> tensor_cores;

  [[nodiscard]] bool is_matrix_work() const { return kind == "matrix" || kind == "attention"; }
};

KernelTraits traits_of_kernel(std::string_view name);

}  // namespace stoker::analysis
