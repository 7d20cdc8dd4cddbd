// Who is on a GPU: its processes and its MIG slices.

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "base/clock.h"
#include "base/text.h"
#include "devices/nvml_calls.h"

namespace stoker::devices {
namespace {

constexpr unsigned kMostProcesses = 1 << 16;
/// Of early 535 drivers, whose entries had a field more.
constexpr std::size_t kWideEntryBytes = 32;

using ListProcesses = nvmlReturn_t(nvmlDevice_t, unsigned*, void*);

/// Every version of an entry begins as the first does.
bool add_listed(ListProcesses* list, std::size_t stride, nvmlDevice_t device, bool computes,
                std::vector<GpuProcess>& all) {
  for (unsigned room = 64; room <= kMostProcesses; room *= 4) {
    std::vector<std::uint64_t> entries(room * kWideEntryBytes / sizeof(std::uint64_t));
    unsigned count = room;
    const nvmlReturn_t result = list(device, &count, entries.data());
    if (result == NVML_ERROR_INSUFFICIENT_SIZE) continue;
    if (result != NVML_SUCCESS) return false;
    for (unsigned i = 0; i < std::min(count, room); ++i) {
      nvmlProcessInfo_v1_t entry{};
      std::memcpy(&entry, &entries[i * stride / sizeof(std::uint64_t)], sizeof entry);
      const auto pid = static_cast<int>(entry.pid);
      if (pid <= 0 || std::ranges::count(all, pid, &GpuProcess::pid) > 0) continue;
      GpuProcess& process = all.emplace_back(GpuProcess{.pid = pid, .computes = computes});
      if (entry.usedGpuMemory != std::numeric_limits<unsigned long long>::max())
        process.memory_bytes = static_cast<double>(entry.usedGpuMemory);
    }
    return true;
  }
  return false;
}

}  // namespace

GpuProcesses Nvml::processes(const Gpu& gpu) const {
  const bool is_wide = library_.get<void()>("nvmlDeviceGetConfComputeMemSizeInfo") != nullptr &&
                       library_.get<void()>("nvmlDeviceGetRunningProcessDetailList") == nullptr;
  const std::size_t stride = is_wide ? kWideEntryBytes : sizeof(nvmlProcessInfo_v2_t);
  std::vector<GpuProcess> all;
  const auto add = [&](const std::string& kind) {
    return std::ranges::any_of(std::array{"_v3", "_v2", ""}, [&](const std::string& version) {
      auto* const list = library_.get<ListProcesses>(
          ("nvmlDeviceGet" + kind + "RunningProcesses" + version).c_str());
      return list != nullptr &&
             add_listed(list, version.empty() ? sizeof(nvmlProcessInfo_v1_t) : stride, gpu.handle,
                        kind != "Graphics", all);
    });
  };
  if (!add("Compute")) return std::nullopt;
  add("MPSCompute");
  add("Graphics");
  return all;
}

void Nvml::add_utilization(const Gpu& gpu, std::vector<GpuProcess>& processes) const {
  using Function = decltype(nvmlDeviceGetProcessUtilization);
  auto* const ask = library_.get<Function>("nvmlDeviceGetProcessUtilization");
  if (ask == nullptr || processes.empty()) return;
  std::vector<nvmlProcessUtilizationSample_t> samples(256 + processes.size());
  auto count = static_cast<unsigned>(samples.size());
  const auto since_us = static_cast<std::uint64_t>(read_clock(CLOCK_REALTIME) - kSecondNs) / 1000;
  const nvmlReturn_t result = ask(gpu.handle, samples.data(), &count, since_us);
  // It leaves out those that were idle.
  if (result != NVML_SUCCESS && result != NVML_ERROR_NOT_FOUND) return;
  samples.resize(result == NVML_SUCCESS ? std::min<std::size_t>(count, samples.size()) : 0);
  for (GpuProcess& process : processes) {
    const auto own = std::ranges::find(samples, static_cast<unsigned>(process.pid),
                                       &nvmlProcessUtilizationSample_t::pid);
    process.utilization = own == samples.end() ? 0 : own->smUtil;
  }
}

std::optional<std::vector<MigSlice>> Nvml::slices(const Gpu& gpu) const {
  unsigned mode = 0;
  unsigned pending = 0;
  if (!call<decltype(nvmlDeviceGetMigMode)>("nvmlDeviceGetMigMode", gpu.handle, &mode, &pending) ||
      mode != NVML_DEVICE_MIG_ENABLE)
    return std::nullopt;
  std::vector<MigSlice> all;
  const auto places = static_cast<unsigned>(
      number<decltype(nvmlDeviceGetMaxMigDeviceCount)>("nvmlDeviceGetMaxMigDeviceCount", gpu)
          .value_or(0));
  for (unsigned place = 0; place < places; ++place) {
    nvmlDevice_t handle = nullptr;
    if (!call<decltype(nvmlDeviceGetMigDeviceHandleByIndex)>("nvmlDeviceGetMigDeviceHandleByIndex",
                                                             gpu.handle, place, &handle))
      continue;
    const Gpu slice = describe(place, handle);
    all.push_back(
        {slice.uuid, std::string{after(slice.name, "MIG ")},
         number<decltype(nvmlDeviceGetGpuInstanceId)>("nvmlDeviceGetGpuInstanceId", slice),
         memory(slice), processes(slice)});
  }
  return all;
}

}  // namespace stoker::devices
