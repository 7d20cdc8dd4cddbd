#pragma once

#include <cstdlib>
#include <string>

namespace stoker {

/// Empty if it is not set.
inline std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no thread sets any.
  return value == nullptr ? "" : value;
}

}  // namespace stoker
