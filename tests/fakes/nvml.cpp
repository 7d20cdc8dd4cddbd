// NVML, answering from the scenario file in FAKE_NVML_SCENARIO. A test can change that at any time.
// Each line is a key and a value, such as "0.power 250000" for GPU 0, "0.2.total 5" for its third
// MIG slice, or "0.processes 41 1000 42 2000" for pids and their bytes. A key that is absent is not
// supported; "init 18" makes starting fail with that code, and "hang 1" for ever.
//
// With FAKE_ENTRY_BYTES it lists processes as a driver before 510 did (16), or an early 535 (32).

#include <nvml.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <optional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace {

constexpr std::uintptr_t kSliceStride = 1000;

std::optional<std::string> text_of(const std::string& key) {
  static std::mutex mutex;
  static std::map<std::string, std::string> values;
  static std::tuple<ino_t, off_t, long> version;
  static const char* const path =
      std::getenv("FAKE_NVML_SCENARIO");  // NOLINT(concurrency-mt-unsafe)
  const std::scoped_lock lock{mutex};
  struct stat file{};
  if (path != nullptr && stat(path, &file) == 0 &&
      version != std::tie(file.st_ino, file.st_size, file.st_mtim.tv_nsec)) {
    version = {file.st_ino, file.st_size, file.st_mtim.tv_nsec};
    values.clear();
    std::ifstream lines{path};
    for (std::string line; std::getline(lines, line);)
      values[line.substr(0, line.find(' '))] =
          line.substr(std::min(line.find(' '), line.size() - 1) + 1);
  }
  const auto found = values.find(key);
  return found == values.end() ? std::nullopt : std::optional{found->second};
}

nvmlDevice_t handle_of(std::uintptr_t number) {
  return reinterpret_cast<nvmlDevice_t>(number);  // NOLINT(*-int-to-ptr)
}

std::string key_of(nvmlDevice_t device, const std::string& name) {
  const auto number = reinterpret_cast<std::uintptr_t>(device);
  const std::string slice =
      number < kSliceStride ? "" : std::to_string((number / kSliceStride) - 1) + ".";
  return std::to_string((number % kSliceStride) - 1) + "." + slice + name;
}

/// Each pair of numbers under the key becomes an entry, whose first and second fields they are.
nvmlReturn_t list(const std::string& key, unsigned* count, void* entries, std::size_t stride) {
  const std::optional<std::string> text = text_of(key);
  if (!text) return NVML_ERROR_NOT_SUPPORTED;
  std::vector<nvmlProcessInfo_v1_t> all;
  std::istringstream numbers{*text};
  for (nvmlProcessInfo_v1_t one{}; numbers >> one.pid >> one.usedGpuMemory;) all.push_back(one);
  if (std::exchange(*count, all.size()) < all.size()) return NVML_ERROR_INSUFFICIENT_SIZE;
  for (std::size_t i = 0; i < all.size(); ++i) {
    char* const entry = static_cast<char*>(entries) + (i * stride);
    std::memset(entry, 0xff, stride);
    std::memcpy(entry, &all[i], sizeof all[i]);
  }
  return NVML_SUCCESS;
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
  *device = handle_of(index + 1);
  return text_of(key_of(*device, "lost")) ? NVML_ERROR_GPU_IS_LOST : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* text, unsigned size) {
  return answer(key_of(device, "uuid"), text, size);
}
nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* text, unsigned size) {
  return answer(key_of(device, "name"), text, size);
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t* use) {
  *use = {};
  answer(key_of(device, "traffic"), &use->memory);
  return answer(key_of(device, "utilization"), &use->gpu);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t* memory) {
  if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  memory->reserved = 0;
  answer(key_of(device, "total"), &memory->total);
  answer(key_of(device, "reserved"), &memory->reserved);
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

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned* value) {
  return answer(key_of(device, "limit"), value);
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned* mode, unsigned* pending) {
  *mode = *pending = text_of(key_of(device, "slices")) ? 1 : 0;
  return NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned* count) {
  return answer(key_of(device, "slices"), count);
}
nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index,
                                                 nvmlDevice_t* slice) {
  *slice = handle_of(reinterpret_cast<std::uintptr_t>(device) + ((index + 1) * kSliceStride));
  return text_of(key_of(*slice, "uuid")) ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}
nvmlReturn_t nvmlDeviceGetGpuInstanceId(nvmlDevice_t device, unsigned* id) {
  *id = reinterpret_cast<std::uintptr_t>(device) / kSliceStride;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetProcessUtilization(nvmlDevice_t device,
                                             nvmlProcessUtilizationSample_t* samples,
                                             unsigned* count, unsigned long long /*since*/) {
  std::vector<nvmlProcessInfo_v1_t> pairs(*count);
  const nvmlReturn_t result = list(key_of(device, "busy"), count, pairs.data(), sizeof pairs[0]);
  for (unsigned i = 0; result == NVML_SUCCESS && i < *count; ++i)
    samples[i] = {.pid = pairs[i].pid, .smUtil = static_cast<unsigned>(pairs[i].usedGpuMemory)};
  return result;
}

// These are declared otherwise in nvml.h, or as deprecated, so they get their names from the
// linker.
#define FAKE_AS(symbol, name, ...)                            \
  extern "C" nvmlReturn_t name(__VA_ARGS__) __asm__(#symbol); \
  nvmlReturn_t name(__VA_ARGS__)

FAKE_AS(nvmlDeviceGetTemperature, temperature, nvmlDevice_t device, int /*sensor*/,
        unsigned* value) {
  return answer(key_of(device, "celsius"), value);
}

#if FAKE_ENTRY_BYTES == 16
FAKE_AS(nvmlDeviceGetComputeRunningProcesses, computing, nvmlDevice_t device, unsigned* count,
        void* entries) {
  return list(key_of(device, "processes"), count, entries, FAKE_ENTRY_BYTES);
}
#else
FAKE_AS(nvmlDeviceGetComputeRunningProcesses_v3, computing, nvmlDevice_t device, unsigned* count,
        void* entries) {
  return list(key_of(device, "processes"), count, entries, FAKE_ENTRY_BYTES);
}
FAKE_AS(nvmlDeviceGetGraphicsRunningProcesses_v3, drawing, nvmlDevice_t device, unsigned* count,
        void* entries) {
  return list(key_of(device, "graphics"), count, entries, FAKE_ENTRY_BYTES);
}
#endif
#if FAKE_ENTRY_BYTES == 32
FAKE_AS(nvmlDeviceGetConfComputeMemSizeInfo, sign_of_535, void) { return NVML_ERROR_NOT_SUPPORTED; }
#endif

// What nvitop, the benchmark's peer, needs besides.
nvmlReturn_t nvmlInitWithFlags(unsigned /*flags*/) { return nvmlInit_v2(); }
nvmlReturn_t nvmlShutdown() { return NVML_SUCCESS; }
const char* nvmlErrorString(nvmlReturn_t /*result*/) { return "a stand-in's error"; }
nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t device, unsigned* index) {
  *index = (reinterpret_cast<std::uintptr_t>(device) % kSliceStride) - 1;
  return NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t* pci) {
  *pci = {};
  return answer(key_of(device, "bus"), std::data(pci->busId), sizeof pci->busId);
}
// NOLINTEND(readability-*-naming, readability-inconsistent-*)
