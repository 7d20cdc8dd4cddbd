#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/shared_library.h"
#include "devices/kernel_files.h"
#include "devices/readings.h"

struct nvmlDevice_st;  // NOLINT(readability-identifier-naming): the name is NVML's.

namespace stoker::devices {

/// The host's NVIDIA GPUs, through the driver's management library. It sees all of them, whatever
/// CUDA_VISIBLE_DEVICES says and in an order of its own, so they are known by their UUIDs.
class Nvml {
 public:
  struct Gpu {
    unsigned index = 0;
    std::string uuid;
    std::string name;
    nvmlDevice_st* handle = nullptr;
  };

  /// Throws `Error`, with the remedy, if there is no driver or it does not answer.
  Nvml();

  [[nodiscard]] const std::vector<Gpu>& gpus() const { return gpus_; }
  [[nodiscard]] std::string driver_version() const;

  /// Has what the GPU answers. Takes about 40 ms, most of it asleep while PCIe traffic is measured.
  Readings sample(const Gpu& gpu);

 private:
  /// Whether the function is there and succeeded.
  template <typename Function, typename... Arguments>
  bool call(const char* name, Arguments... arguments) const;
  template <typename Function, typename... Arguments>
  std::optional<double> number(const char* name, const Gpu& gpu, Arguments... arguments) const;

  void add_memory(const Gpu& gpu, Readings& readings) const;
  void add_throttling(const Gpu& gpu, Readings& readings) const;

  SharedLibrary library_;
  std::vector<Gpu> gpus_;
  std::map<unsigned, unsigned long long> first_energy_;
};

}  // namespace stoker::devices
