#include "devices/nvml.h"

#include <nvml.h>

#include <array>

#include "base/error.h"

// Some of NVML's oldest functions are deprecated for ones that older drivers lack.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace stoker::devices {
namespace {

Error error_for(nvmlReturn_t result) {
  if (result == NVML_ERROR_LIB_RM_VERSION_MISMATCH) {
    return {"NVIDIA's library and its kernel driver are of different versions",
            "The driver was updated while it was loaded. Restart the machine."};
  }
  if (result == NVML_ERROR_DRIVER_NOT_LOADED)
    return {"NVIDIA's driver is not loaded", "Check that nvidia-smi works."};
  if (result == NVML_ERROR_NO_PERMISSION)
    return {"this user may not ask NVIDIA's driver", "Check the permissions of /dev/nvidia*."};
  return {"NVML did not start (error " + std::to_string(result) + ")",
          "Check that nvidia-smi works."};
}

}  // namespace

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

// The name without a version may be the toolkit's stub.
Nvml::Nvml() : library_("libnvidia-ml.so.1") {
  auto* const start = library_.get<decltype(nvmlInit_v2)>("nvmlInit_v2");
  if (start == nullptr) {
    throw Error{"there is no NVIDIA driver (libnvidia-ml.so.1 was not found)",
                "In a container, start it with the GPUs passed in, as by docker run --gpus all."};
  }
  if (const nvmlReturn_t result = start(); result != NVML_SUCCESS) throw error_for(result);
  unsigned count = 0;
  call<decltype(nvmlDeviceGetCount_v2)>("nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) {
    nvmlDevice_t handle = nullptr;
    std::array<char, NVML_DEVICE_UUID_V2_BUFFER_SIZE> uuid{};
    std::array<char, NVML_DEVICE_NAME_V2_BUFFER_SIZE> name{};
    if (!call<decltype(nvmlDeviceGetHandleByIndex_v2)>("nvmlDeviceGetHandleByIndex_v2", index,
                                                       &handle))
      continue;
    call<decltype(nvmlDeviceGetUUID)>("nvmlDeviceGetUUID", handle, uuid.data(), uuid.size());
    call<decltype(nvmlDeviceGetName)>("nvmlDeviceGetName", handle, name.data(), name.size());
    gpus_.push_back({index, uuid.data(), name.data(), handle});
  }
}

std::string Nvml::driver_version() const {
  std::array<char, NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE> text{};
  call<decltype(nvmlSystemGetDriverVersion)>("nvmlSystemGetDriverVersion", text.data(),
                                             text.size());
  return text.data();
}

void Nvml::add_memory(const Gpu& gpu, Readings& readings) const {
  const auto add = [&](const auto& memory) {
    readings.add("memory used", "bytes", static_cast<double>(memory.used));
    readings.add("total memory", "bytes", static_cast<double>(memory.total));
  };
  // The older call counts the driver's own reserve as used.
  if (nvmlMemory_v2_t memory{.version = nvmlMemory_v2}; call<decltype(nvmlDeviceGetMemoryInfo_v2)>(
          "nvmlDeviceGetMemoryInfo_v2", gpu.handle, &memory)) {
    add(memory);
  } else if (nvmlMemory_t older{}; call<decltype(nvmlDeviceGetMemoryInfo)>(
                 "nvmlDeviceGetMemoryInfo", gpu.handle, &older)) {
    add(older);
  }
}

void Nvml::add_throttling(const Gpu& gpu, Readings& readings) const {
  using Reasons = decltype(nvmlDeviceGetCurrentClocksEventReasons);
  unsigned long long reasons = 0;
  if (!call<Reasons>("nvmlDeviceGetCurrentClocksEventReasons", gpu.handle, &reasons) &&
      !call<Reasons>("nvmlDeviceGetCurrentClocksThrottleReasons", gpu.handle, &reasons))
    return;
  const auto add = [&](const char* name, unsigned long long bits) {
    readings.add(name, "%", (reasons & bits) != 0 ? 100 : 0);
  };
  add("throttled by power",
      nvmlClocksEventReasonSwPowerCap | nvmlClocksThrottleReasonHwPowerBrakeSlowdown);
  add("throttled by heat",
      nvmlClocksEventReasonSwThermalSlowdown | nvmlClocksThrottleReasonHwThermalSlowdown);
  add("throttled by hardware", nvmlClocksThrottleReasonHwSlowdown);
}

Readings Nvml::sample(const Gpu& gpu) {
  Readings readings;
  if (nvmlUtilization_t use{}; call<decltype(nvmlDeviceGetUtilizationRates)>(
          "nvmlDeviceGetUtilizationRates", gpu.handle, &use)) {
    readings.add("utilization", "%", use.gpu);
    readings.add("memory traffic time", "%", use.memory);
  }
  add_memory(gpu, readings);
  using Power = decltype(nvmlDeviceGetPowerUsage);
  readings.add("power", "W", times(number<Power>("nvmlDeviceGetPowerUsage", gpu), 1e-3));
  readings.add("power limit", "W",
               times(number<Power>("nvmlDeviceGetEnforcedPowerLimit", gpu), 1e-3));
  if (unsigned least = 0, most = 0; call<decltype(nvmlDeviceGetPowerManagementLimitConstraints)>(
          "nvmlDeviceGetPowerManagementLimitConstraints", gpu.handle, &least, &most))
    readings.add("highest power limit", "W", most * 1e-3);
  if (unsigned long long energy = 0; call<decltype(nvmlDeviceGetTotalEnergyConsumption)>(
          "nvmlDeviceGetTotalEnergyConsumption", gpu.handle, &energy)) {
    const unsigned long long first = first_energy_.try_emplace(gpu.index, energy).first->second;
    if (energy >= first)
      readings.add("energy since the start", "J", static_cast<double>(energy - first) / 1e3);
  }
  readings.add("temperature", "C",
               number<decltype(nvmlDeviceGetTemperature)>("nvmlDeviceGetTemperature", gpu,
                                                          NVML_TEMPERATURE_GPU));
  using Clock = decltype(nvmlDeviceGetClockInfo);
  readings.add("SM clock", "MHz", number<Clock>("nvmlDeviceGetClockInfo", gpu, NVML_CLOCK_SM));
  readings.add("highest SM clock", "MHz",
               number<Clock>("nvmlDeviceGetMaxClockInfo", gpu, NVML_CLOCK_SM));
  readings.add("memory clock", "MHz", number<Clock>("nvmlDeviceGetClockInfo", gpu, NVML_CLOCK_MEM));
  add_throttling(gpu, readings);
  for (const auto& [name, direction] : {std::pair{"PCIe sent", NVML_PCIE_UTIL_TX_BYTES},
                                        {"PCIe received", NVML_PCIE_UTIL_RX_BYTES}}) {
    const std::optional<double> kilobytes = number<decltype(nvmlDeviceGetPcieThroughput)>(
        "nvmlDeviceGetPcieThroughput", gpu, direction);
    readings.add(name, "bytes/s", times(kilobytes, 1024));
  }
  return readings;
}

}  // namespace stoker::devices
