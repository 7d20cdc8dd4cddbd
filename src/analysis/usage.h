#pragma once

#include <optional>
#include <vector>

#include "model/rank.h"

namespace stoker::analysis {

/// What all of a job's processes on one host used. 100% is one core.
struct Usage {
  std::optional<double> cpu_percent;
  std::optional<double> run_queue_percent;
  std::optional<double> throttled_percent;
  std::optional<double> peak_memory_bytes;
  std::optional<double> disk_read_bytes_per_second;
  std::optional<double> cache_read_bytes_per_second;
  /// Unlike the mean, it is not raised by a burst, as of a late import.
  std::optional<double> usual_disk_read_bytes_per_second;
  std::optional<double>
      io_wait_percent;  ///< Of the time, in which any task of the host waited for I/O.
  /// In each pass over the main loader, as far as the recording holds its beginning.
  std::vector<double> disk_bytes_by_epoch;
  bool later_epochs_cached = false;
  /// Of the job's cores, the fewest that other processes can have kept busy.
  std::optional<double> cores_taken;

  /// Whether that was half a core or more, while the job waited for one.
  [[nodiscard]] bool is_crowded_out() const {
    return cores_taken >= 0.5 && run_queue_percent >= 20;
  }
};

/// Nothing for a rank that does not have its host's samples, or has none within `window`.
std::optional<Usage> usage_of(const Rank& rank, Interval window);

/// Of the rank's own process.
struct ProcessUsage {
  std::optional<double> run_queue_percent;
  std::optional<double> switches_per_second;
  std::optional<double> peak_memory_bytes;
  std::optional<double> free_memory_bytes;  ///< The least that its host or cgroup had left.
};

ProcessUsage process_usage_of(const Rank& rank, Interval window);

/// Means, but for memory.
struct GpuSensors {
  std::optional<double> power_capped_percent;
  std::optional<double> heat_capped_percent;
  std::optional<double> clock_megahertz;
  std::optional<double> highest_clock_megahertz;
  std::optional<double> watts;
  std::optional<double> limit_watts;
  std::optional<double> highest_limit_watts;
  std::optional<double> temperature_celsius;

  std::optional<double> memory_bytes;
  std::optional<double> peak_bytes;     ///< Of PyTorch's tensors,
  std::optional<double> resting_bytes;  ///< and what it holds between steps.
};

GpuSensors sensors_of(const Rank& rank, const Gpu& gpu, Interval window);

/// Of the points in `window`. Sampled ones weigh as much as the time that they stand for.
std::optional<double> mean_of(const Counter& counter, Interval window);

}  // namespace stoker::analysis
