#pragma once

// For the files that implement `Nvml`.

#include <nvml.h>

#include "devices/nvml.h"

// Some of NVML's oldest functions are deprecated for ones that older drivers lack.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace stoker::devices {

template <typename Function, typename... Arguments>
bool Nvml::call(const char* name, Arguments... arguments) const {
  Function* const function = library_.get<Function>(name);
  return function != nullptr && function(arguments...) == NVML_SUCCESS;
}

template <typename Function, typename... Arguments>
std::optional<double> Nvml::number(const char* name, const Gpu& gpu, Arguments... arguments) const {
  unsigned value = 0;
  if (!call<Function>(name, gpu.handle, arguments..., &value)) return std::nullopt;
  return value;
}

}  // namespace stoker::devices
