#pragma once

// A GPU at one moment. What the driver does not answer is empty.

#include <optional>
#include <string>
#include <vector>

namespace stoker::devices {

struct GpuMemory {
  std::optional<double> used;
  std::optional<double> total;
  std::optional<double> reserved;  ///< By the driver. Where it is unknown, `used` includes it.

  [[nodiscard]] double usable() const { return total.value_or(0) - reserved.value_or(0); }
};

struct Throttling {
  bool power = false;
  bool heat = false;
  bool hardware = false;
};

struct GpuFigures {
  std::optional<double> utilization;
  std::optional<double> memory_traffic;  ///< Both in percent of the time.
  GpuMemory memory;
  std::optional<double> watts;
  std::optional<double> watt_limit;
  std::optional<double> joules;  ///< Since the driver was loaded.
  std::optional<double> celsius;
  std::optional<double> sm_megahertz;
  std::optional<double> memory_megahertz;
  std::optional<Throttling> throttling;
};

struct GpuProcess {
  int pid = 0;  ///< As the driver counts, which a container may not.
  std::optional<double> memory_bytes;
  std::optional<double> utilization;
  bool computes = true;  ///< Else it only draws.
};

using GpuProcesses = std::optional<std::vector<GpuProcess>>;

struct MigSlice {
  std::string uuid;
  std::string profile;  ///< "1g.10gb".
  std::optional<unsigned> instance;
  GpuMemory memory;
  GpuProcesses processes;
};

}  // namespace stoker::devices
