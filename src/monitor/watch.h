#pragma once

// This host at one moment: its GPUs, who holds them, and what that comes to.

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "devices/host_meter.h"
#include "devices/nvml.h"
#include "monitor/owners.h"
#include "monitor/recorded_jobs.h"
#include "usage/state.h"

namespace stoker::monitor {

struct Holder : devices::GpuProcess {
  std::optional<Owner> owner;
  std::string slice;  ///< Its UUID, under MIG.
  double share = 0;   ///< Of its GPU, by memory among those that compute. Under MIG, of all memory.
  bool may_signal = false;  ///< There is no doubt that `owner` is the driver's process.

  [[nodiscard]] std::string user() const { return owner ? owner->user : "(not visible)"; }
};

struct WatchedGpu {
  devices::Nvml::Gpu id;
  devices::GpuFigures figures;
  std::optional<std::vector<devices::MigSlice>> slices;  ///< Set if MIG is on.
  std::vector<Holder> holders;
  bool knows_holders = false;
  usage::Sample sample;
  usage::Verdict verdict;
  std::string evidence;

  [[nodiscard]] bool answers() const { return figures.memory.total || figures.celsius; }
};

struct HostLoad {
  std::optional<double> cpu_percent;  ///< Of all cores.
  std::optional<double> cores;
  std::optional<double> available_bytes;
  std::optional<double> read_bytes_per_second;
  std::optional<double> written_bytes_per_second;
  std::optional<double> disk_busy_percent;  ///< Of the busiest.
};

struct Snapshot {
  double at = 0;  ///< In Unix seconds.
  std::string host;
  std::string driver;
  std::vector<WatchedGpu> gpus;
  HostLoad load;
  std::vector<RecordedJob> jobs;
  std::vector<Warning> warnings;
};

double unix_seconds();

/// Adds the processes of a GPU and of its slices, with their owners.
void find_holders(const devices::Nvml& nvml, Owners& owners, WatchedGpu& gpu);

class Watch {
 public:
  /// Works without a driver too.
  explicit Watch(Findings findings);

  Snapshot sample();
  /// Rates are since the last call, or the last sample.
  HostLoad load();

  /// Set if a driver is installed and does not start.
  [[nodiscard]] const std::optional<Error>& fault() const { return fault_; }

 private:
  WatchedGpu sample_gpu(std::size_t place, const Snapshot& snapshot);

  std::optional<devices::Nvml> nvml_;
  std::optional<Error> fault_;
  std::optional<Warning> no_gpu_;
  std::vector<usage::Judge> judges_;
  Owners owners_;
  devices::HostMeter host_;
  RecordedJobs jobs_;
};

}  // namespace stoker::monitor
