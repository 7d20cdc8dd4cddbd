#pragma once

#include <cstdint>
#include <filesystem>

#include "devices/kernel_files.h"
#include "devices/readings.h"

namespace stoker::devices {

/// Samples the whole host: CPU, memory, disks, network, pressure and our cgroup.
class HostMeter {
 public:
  explicit HostMeter(std::filesystem::path root = "/") : root_(std::move(root)) {}

  /// Rates are since the call before.
  Readings sample(std::int64_t at_ns);

 private:
  void add_rate(const std::string& name, std::string_view unit, std::optional<double> total);
  void add_disks();
  void add_network();
  void add_cgroup();

  std::filesystem::path root_;
  Rates rates_;
  Readings readings_;  // This and the next are of the sample under way.
  std::int64_t at_ns_ = 0;
};

}  // namespace stoker::devices
