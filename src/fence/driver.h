#pragma once

// The real functions, behind ours of the same names.

#include <cuda.h>

namespace stoker::fence {

using Dlsym = void*(void*, const char*);
Dlsym* real_dlsym();

/// Null if the driver is not loaded, or lacks it.
void* driver_symbol(const char* name);

template <typename... Arguments>
CUresult call_driver(const char* name, Arguments... arguments) {
  auto* const function = reinterpret_cast<CUresult (*)(Arguments...)>(driver_symbol(name));
  return function == nullptr ? CUDA_ERROR_NOT_INITIALIZED : function(arguments...);
}

}  // namespace stoker::fence
