// NVML, answering from the scenario file in FAKE_NVML_SCENARIO. It is read at every call, so a test
// can change it. Each line is a key and a value, such as "0.power 250000" for GPU 0. A key that is
// absent is not supported; "init 18" makes starting fail with that code, and "hang 1" for ever.

#include <nvml.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <optional>
#include <string>

namespace {

std::optional<std::string> text_of(const std::string& key) {
  const char* const path = std::getenv("FAKE_NVML_SCENARIO");  // NOLINT(concurrency-mt-unsafe)
  std::ifstream file{path == nullptr ? "" : path};
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key + " ")) return line.substr(key.size() + 1);
  }
  return std::nullopt;
}

std::string key_of(nvmlDevice_t device, const std::string& name) {
  return std::to_string(reinterpret_cast<std::uintptr_t>(device) - 1) + "." + name;
}

template <typename Number>
nvmlReturn_t answer(const std::string& key, Number* value) {
  const std::optional<std::string> text = text_of(key);
  if (!text) return NVML_ERROR_NOT_SUPPORTED;
  *value = static_cast<Number>(std::stoull(*text));
  return NVML_SUCCESS;
}

nvmlReturn_t answer(const std::string& key, char* text, unsigned size) {
  const std::optional<std::string> value = text_of(key);
  if (!value) return NVML_ERROR_NOT_SUPPORTED;
  if (value->size() >= size) return NVML_ERROR_INSUFFICIENT_SIZE;
  std::memcpy(text, value->c_str(), value->size() + 1);
  return NVML_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-*-naming, readability-inconsistent-*): the declarations are NVIDIA's.
nvmlReturn_t nvmlInit_v2() {
  while (text_of("hang")) pause();
  return static_cast<nvmlReturn_t>(std::stoi(text_of("init").value_or("0")));
}

nvmlReturn_t nvmlSystemGetDriverVersion(char* text, unsigned size) {
  return answer("driver", text, size);
}
nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) { return answer("count", count); }

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  *device = reinterpret_cast<nvmlDevice_t>(std::uintptr_t{index} + 1);  // NOLINT(*-int-to-ptr)
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* text, unsigned size) {
  return answer(key_of(device, "uuid"), text, size);
}
nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* text, unsigned size) {
  return answer(key_of(device, "name"), text, size);
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t* use) {
  *use = {};
  return answer(key_of(device, "utilization"), &use->gpu);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t* memory) {
  if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  answer(key_of(device, "total"), &memory->total);
  return answer(key_of(device, "used"), &memory->used);
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned* value) {
  return answer(key_of(device, "power"), value);
}
nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long* value) {
  return answer(key_of(device, "energy"), value);
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned* value) {
  return answer(key_of(device, type == NVML_CLOCK_SM ? "sm_clock" : "memory_clock"), value);
}

// Only under its older name, as in drivers before 535.
nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device,
                                                       unsigned long long* value) {
  return answer(key_of(device, "reasons"), value);
}

nvmlReturn_t nvmlDeviceGetPcieThroughput(nvmlDevice_t device, nvmlPcieUtilCounter_t counter,
                                         unsigned* value) {
  return answer(key_of(device, counter == NVML_PCIE_UTIL_TX_BYTES ? "sent" : "received"), value);
}
// NOLINTEND(readability-*-naming, readability-inconsistent-*)
