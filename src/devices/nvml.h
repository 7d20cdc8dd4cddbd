#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/shared_library.h"
#include "devices/gpu_status.h"
#include "devices/readings.h"

struct nvmlDevice_st;  // NOLINT(readability-identifier-naming): the name is NVML's.

namespace stoker::devices {

class NoDriver : public Error {
 public:
  using Error::Error;
};

/// The host's NVIDIA GPUs, through the driver's management library. It sees all of them, whatever
/// CUDA_VISIBLE_DEVICES says and in an order of its own, so they are known by their UUIDs.
class Nvml {
 public:
  struct Gpu {
    unsigned index = 0;
    std::string uuid;
    std::string name;
    nvmlDevice_st* handle = nullptr;
    std::string bus;
    std::optional<unsigned> minor;  ///< The N of /dev/nvidiaN.
  };

  /// Throws `Error`, with the remedy, if the driver does not answer; `NoDriver` if there is none.
  Nvml();

  [[nodiscard]] const std::vector<Gpu>& gpus() const { return gpus_; }
  /// Those that the driver counts and cannot reach.
  [[nodiscard]] std::size_t unreachable() const { return unreachable_; }
  [[nodiscard]] std::string driver_version() const;

  [[nodiscard]] GpuFigures figures(const Gpu& gpu) const;
  [[nodiscard]] GpuMemory memory(const Gpu& gpu) const;
  [[nodiscard]] GpuProcesses processes(const Gpu& gpu) const;
  /// Each process's, over the last second.
  void add_utilization(const Gpu& gpu, std::vector<GpuProcess>& processes) const;
  /// Nothing unless MIG is on.
  [[nodiscard]] std::optional<std::vector<MigSlice>> slices(const Gpu& gpu) const;

  /// Has what the GPU answers. Takes about 40 ms, most of it asleep while PCIe traffic is measured.
  Readings sample(const Gpu& gpu);

 private:
  /// Whether the function is there and succeeded.
  template <typename Function, typename... Arguments>
  bool call(const char* name, Arguments... arguments) const;
  template <typename Function, typename... Arguments>
  std::optional<double> number(const char* name, const Gpu& gpu, Arguments... arguments) const;

  [[nodiscard]] Gpu describe(unsigned index, nvmlDevice_st* handle) const;
  [[nodiscard]] std::optional<Throttling> throttling(const Gpu& gpu) const;

  SharedLibrary library_;
  std::vector<Gpu> gpus_;
  std::size_t unreachable_ = 0;
  std::map<unsigned, double> first_joules_;
};

}  // namespace stoker::devices
