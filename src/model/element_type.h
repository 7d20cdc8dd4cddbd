#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"

namespace stoker {

/// The size of a tensor's element, from any of PyTorch's names: "Float", "c10::BFloat16", "long
/// int".
inline std::optional<int> element_bytes(std::string_view type) {
  const std::string name = ascii_lower(type);
  if (contains_any(name, {"list", "scalar"})) return std::nullopt;
  if (contains(name, "complex")) return contains(name, "double") ? 16 : 8;
  if (contains_any(name, {"float8", "int8", "char", "byte", "bool"})) return 1;
  if (contains_any(name, {"float16", "half", "short", "int16"})) return 2;
  if (contains_any(name, {"double", "long", "int64"})) return 8;
  if (contains_any(name, {"float", "int"})) return 4;
  return std::nullopt;
}

}  // namespace stoker
