#include "devices/nvml.h"

#include <array>
#include <future>
#include <thread>

#include "base/quiet_thread.h"
#include "devices/nvml_calls.h"

namespace stoker::devices {
namespace {

// Without persistence mode, each GPU takes a second or two to wake.
constexpr std::chrono::seconds kPatience{30};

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

/// A driver that hangs never returns, so it is started on a thread that can be left behind. The
/// threads that it starts in turn inherit that one's deafness, and take no signal meant for a job.
nvmlReturn_t start_patiently(decltype(nvmlInit_v2)* start) {
  std::packaged_task<nvmlReturn_t()> task{start};
  std::future<nvmlReturn_t> result = task.get_future();
  std::thread thread = start_quiet_thread("stoker-nvml", std::move(task));
  if (result.wait_for(kPatience) == std::future_status::timeout) {
    thread.detach();
    throw Error{"NVIDIA's driver did not answer within 30 s",
                "It may hang: see nvidia-smi and dmesg."};
  }
  thread.join();
  return result.get();
}

}  // namespace

// The name without a version may be the toolkit's stub.
Nvml::Nvml() : library_("libnvidia-ml.so.1") {
  auto* const start = library_.get<decltype(nvmlInit_v2)>("nvmlInit_v2");
  if (start == nullptr) {
    throw NoDriver{
        "there is no NVIDIA driver (libnvidia-ml.so.1 was not found)",
        "In a container, start it with the GPUs passed in, as by docker run --gpus all."};
  }
  if (const nvmlReturn_t result = start_patiently(start); result != NVML_SUCCESS)
    throw error_for(result);
  unsigned count = 0;
  call<decltype(nvmlDeviceGetCount_v2)>("nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) {
    nvmlDevice_t handle = nullptr;
    if (!call<decltype(nvmlDeviceGetHandleByIndex_v2)>("nvmlDeviceGetHandleByIndex_v2", index,
                                                       &handle))
      continue;
    Gpu& gpu = gpus_.emplace_back(describe(index, handle));
    if (nvmlPciInfo_t pci{};
        call<decltype(nvmlDeviceGetPciInfo_v3)>("nvmlDeviceGetPciInfo_v3", handle, &pci))
      gpu.bus = std::data(pci.busId);
    gpu.minor = number<decltype(nvmlDeviceGetMinorNumber)>("nvmlDeviceGetMinorNumber", gpu);
  }
  unreachable_ = count - gpus_.size();
}

Nvml::Gpu Nvml::describe(unsigned index, nvmlDevice_t handle) const {
  std::array<char, NVML_DEVICE_UUID_V2_BUFFER_SIZE> uuid{};
  std::array<char, NVML_DEVICE_NAME_V2_BUFFER_SIZE> name{};
  call<decltype(nvmlDeviceGetUUID)>("nvmlDeviceGetUUID", handle, uuid.data(), uuid.size());
  call<decltype(nvmlDeviceGetName)>("nvmlDeviceGetName", handle, name.data(), name.size());
  return {index, uuid.data(), name.data(), handle};
}

std::string Nvml::driver_version() const {
  std::array<char, NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE> text{};
  call<decltype(nvmlSystemGetDriverVersion)>("nvmlSystemGetDriverVersion", text.data(),
                                             text.size());
  return text.data();
}

GpuMemory Nvml::memory(const Gpu& gpu) const {
  if (nvmlMemory_v2_t memory{.version = nvmlMemory_v2};
      call<decltype(nvmlDeviceGetMemoryInfo_v2)>("nvmlDeviceGetMemoryInfo_v2", gpu.handle, &memory))
    return {memory.used, memory.total, memory.reserved};
  if (nvmlMemory_t older{};
      call<decltype(nvmlDeviceGetMemoryInfo)>("nvmlDeviceGetMemoryInfo", gpu.handle, &older))
    return {older.used, older.total};
  return {};
}

std::optional<Throttling> Nvml::throttling(const Gpu& gpu) const {
  using Reasons = decltype(nvmlDeviceGetCurrentClocksEventReasons);
  unsigned long long reasons = 0;
  if (!call<Reasons>("nvmlDeviceGetCurrentClocksEventReasons", gpu.handle, &reasons) &&
      !call<Reasons>("nvmlDeviceGetCurrentClocksThrottleReasons", gpu.handle, &reasons))
    return std::nullopt;
  const auto any = [&](unsigned long long bits) { return (reasons & bits) != 0; };
  return Throttling{
      any(nvmlClocksEventReasonSwPowerCap | nvmlClocksThrottleReasonHwPowerBrakeSlowdown),
      any(nvmlClocksEventReasonSwThermalSlowdown | nvmlClocksThrottleReasonHwThermalSlowdown),
      any(nvmlClocksThrottleReasonHwSlowdown)};
}

GpuFigures Nvml::figures(const Gpu& gpu) const {
  using Power = decltype(nvmlDeviceGetPowerUsage);
  using Clock = decltype(nvmlDeviceGetClockInfo);
  GpuFigures now{.memory = memory(gpu),
                 .watts = times(number<Power>("nvmlDeviceGetPowerUsage", gpu), 1e-3),
                 .watt_limit = times(number<Power>("nvmlDeviceGetEnforcedPowerLimit", gpu), 1e-3),
                 .celsius = number<decltype(nvmlDeviceGetTemperature)>("nvmlDeviceGetTemperature",
                                                                       gpu, NVML_TEMPERATURE_GPU),
                 .sm_megahertz = number<Clock>("nvmlDeviceGetClockInfo", gpu, NVML_CLOCK_SM),
                 .memory_megahertz = number<Clock>("nvmlDeviceGetClockInfo", gpu, NVML_CLOCK_MEM),
                 .throttling = throttling(gpu)};
  if (nvmlUtilization_t use{}; call<decltype(nvmlDeviceGetUtilizationRates)>(
          "nvmlDeviceGetUtilizationRates", gpu.handle, &use)) {
    now.utilization = use.gpu;
    now.memory_traffic = use.memory;
  }
  if (unsigned long long energy = 0; call<decltype(nvmlDeviceGetTotalEnergyConsumption)>(
          "nvmlDeviceGetTotalEnergyConsumption", gpu.handle, &energy))
    now.joules = static_cast<double>(energy) / 1e3;
  return now;
}

Readings Nvml::sample(const Gpu& gpu) {
  const GpuFigures now = figures(gpu);
  Readings readings;
  readings.add("utilization", "%", now.utilization);
  readings.add("memory traffic time", "%", now.memory_traffic);
  readings.add("memory used", "bytes", now.memory.used);
  readings.add("total memory", "bytes", now.memory.total);
  readings.add("power", "W", now.watts);
  readings.add("power limit", "W", now.watt_limit);
  if (unsigned least = 0, most = 0; call<decltype(nvmlDeviceGetPowerManagementLimitConstraints)>(
          "nvmlDeviceGetPowerManagementLimitConstraints", gpu.handle, &least, &most))
    readings.add("highest power limit", "W", most * 1e-3);
  if (now.joules) {
    const double first = first_joules_.try_emplace(gpu.index, *now.joules).first->second;
    if (*now.joules >= first) readings.add("energy since the start", "J", *now.joules - first);
  }
  readings.add("temperature", "C", now.celsius);
  readings.add("SM clock", "MHz", now.sm_megahertz);
  readings.add(
      "highest SM clock", "MHz",
      number<decltype(nvmlDeviceGetClockInfo)>("nvmlDeviceGetMaxClockInfo", gpu, NVML_CLOCK_SM));
  readings.add("memory clock", "MHz", now.memory_megahertz);
  if (now.throttling) {
    readings.add("throttled by power", "%", now.throttling->power ? 100 : 0);
    readings.add("throttled by heat", "%", now.throttling->heat ? 100 : 0);
    readings.add("throttled by hardware", "%", now.throttling->hardware ? 100 : 0);
  }
  for (const auto& [name, direction] : {std::pair{"PCIe sent", NVML_PCIE_UTIL_TX_BYTES},
                                        {"PCIe received", NVML_PCIE_UTIL_RX_BYTES}}) {
    const std::optional<double> kilobytes = number<decltype(nvmlDeviceGetPcieThroughput)>(
        "nvmlDeviceGetPcieThroughput", gpu, direction);
    readings.add(name, "bytes/s", times(kilobytes, 1024));
  }
  return readings;
}

}  // namespace stoker::devices
