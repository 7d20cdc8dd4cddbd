#include "analysis/usage.h"

#include <algorithm>
#include <map>
#include <string>

#include "base/statistics.h"
#include "devices/readings.h"

namespace stoker::analysis {
namespace {

/// Those of one GPU, or of the host with one prefix. Means are over a window, extremes over all.
class Counters {
 public:
  Counters(const Rank& rank, std::optional<int> gpu, std::string_view prefix, Interval window)
      : rank_(&rank), gpu_(gpu), prefix_(prefix), window_(window) {}

  [[nodiscard]] std::optional<double> mean(std::string_view name) const {
    const Counter* const counter = find(name);
    return counter == nullptr ? std::nullopt : mean_of(*counter, window_);
  }
  /// Of a rate, each of whose points stands for the time since the one before.
  [[nodiscard]] std::optional<double> total(std::string_view name) const {
    const Counter* const counter = find(name);
    if (counter == nullptr || counter->points.back().at <= window_.begin) return std::nullopt;
    const std::vector<Counter::Point>& points = counter->points;
    double sum = 0;
    for (auto point = std::ranges::lower_bound(points.begin() + 1, points.end(), window_.begin, {},
                                               &Counter::Point::at);
         point != points.end() && point[-1].at < window_.end; ++point)
      sum += point->value * seconds_of(Interval{point[-1].at, point->at}.within(window_).length());
    return sum;
  }
  /// The lower median of a rate, over the samples that lie wholly in the window.
  [[nodiscard]] std::optional<double> usual(std::string_view name) const {
    const Counter* const counter = find(name);
    std::vector<double> values;
    for (std::size_t i = 1; counter != nullptr && i < counter->points.size(); ++i) {
      if (counter->points[i - 1].at >= window_.begin && counter->points[i].at <= window_.end)
        values.push_back(counter->points[i].value);
    }
    return lower_median(std::move(values));
  }
  [[nodiscard]] std::optional<double> most(std::string_view name) const { return extreme(name, 1); }
  [[nodiscard]] std::optional<double> least(std::string_view name) const {
    return extreme(name, -1);
  }

 private:
  // A job's own metric may have the name of a sampled one.
  [[nodiscard]] const Counter* find(std::string_view name) const {
    const std::string whole = std::string{prefix_}.append(name);
    const auto counter = std::ranges::find_if(rank_->counters, [&](const Counter& c) {
      return c.gpu == gpu_ && c.name == whole && (c.sampled || c.gpu);
    });
    return counter == rank_->counters.end() ? nullptr : &*counter;
  }

  [[nodiscard]] std::optional<double> extreme(std::string_view name, int sign) const {
    const Counter* const counter = find(name);
    if (counter == nullptr) return std::nullopt;
    return std::ranges::max(counter->points, {},
                            [&](const Counter::Point& p) { return sign * p.value; })
        .value;
  }

  const Rank* rank_;
  std::optional<int> gpu_;
  std::string_view prefix_;
  Interval window_;
};

constexpr std::size_t kMostEpochs = 1000;
/// Less may be the job's own libraries.
constexpr double kLeastDataSetBytes = 4e6;

std::vector<Interval> epochs_of(const Rank& rank) {
  std::map<std::uint32_t, std::size_t> batches;
  for (const Phase& phase : rank.phases()) batches[phase.subject] += phase.is_batch() ? 1 : 0;
  const std::optional<std::uint32_t> main = key_of_largest(batches);
  std::vector<Interval> epochs;
  for (const Phase& phase : rank.phases()) {
    if (phase.kind != PhaseKind::kData || phase.subject != main) continue;
    if (phase.starts_pass && epochs.size() == kMostEpochs) break;
    if (phase.starts_pass) epochs.push_back(phase.time);
    if (!epochs.empty()) epochs.back().end = phase.time.end;
  }
  return epochs;
}

void add_epochs(const Rank& rank, Usage& usage) {
  std::vector<double> cached;
  for (const Interval epoch : epochs_of(rank)) {
    const Counters job{rank, std::nullopt, kJobPrefix, epoch};
    const std::optional<double> from_disk = job.total(devices::kDiskRead.name);
    if (!from_disk) break;
    usage.disk_bytes_by_epoch.push_back(*from_disk);
    cached.push_back(job.total(devices::kCacheRead.name).value_or(0));
  }
  const std::vector<double>& disk = usage.disk_bytes_by_epoch;
  usage.later_epochs_cached = disk.size() > 1 && disk.front() >= kLeastDataSetBytes &&
                              disk.back() < 0.1 * cached.back() &&
                              cached.back() > 0.3 * disk.front();
}

}  // namespace

std::optional<double> mean_of(const Counter& counter, Interval window) {
  const std::vector<Counter::Point>& points = counter.points;
  double sum = 0;
  double weights = 0;
  for (auto point = std::ranges::lower_bound(points, window.begin, {}, &Counter::Point::at);
       point != points.end() && point->at < window.end; ++point) {
    double weight = 1;
    if (counter.sampled && points.size() > 1) {
      const Instant since =
          point == points.begin() ? point->at - (point[1].at - point->at) : point[-1].at;
      weight = seconds_of(Interval{since, point->at}.within(window).length());
    }
    sum += weight * point->value;
    weights += weight;
  }
  return weights > 0 ? std::optional{sum / weights} : std::nullopt;
}

std::optional<Usage> usage_of(const Rank& rank, Interval window) {
  const Counters job{rank, std::nullopt, kJobPrefix, window};
  const Counters host{rank, std::nullopt, kHostPrefix, window};
  Usage usage{.cpu_percent = job.mean(devices::kCpu.name),
              .run_queue_percent = job.mean(devices::kRunQueueWait.name),
              .throttled_percent = host.mean(devices::kThrottled.name),
              .peak_memory_bytes = job.most(devices::kResidentMemory.name),
              .disk_read_bytes_per_second = job.mean(devices::kDiskRead.name),
              .cache_read_bytes_per_second = job.mean(devices::kCacheRead.name)};
  usage.usual_disk_read_bytes_per_second = job.usual(devices::kDiskRead.name);
  usage.io_wait_percent = host.mean("io pressure");
  if (usage.cpu_percent) add_epochs(rank, usage);
  const std::optional<double> all = host.mean(devices::kCpu.name);
  const std::optional<double> cores = host.most("cores");
  if (all && cores && usage.cpu_percent && rank.setup.cores)
    usage.cores_taken = std::max(
        0.0, (*all - *usage.cpu_percent) / 100 - std::max(*cores - *rank.setup.cores, 0.0));
  return usage.cpu_percent ? std::optional{usage} : std::nullopt;
}

ProcessUsage process_usage_of(const Rank& rank, Interval window) {
  const Counters process{rank, std::nullopt, kProcessPrefix, window};
  const Counters host{rank, std::nullopt, kHostPrefix, window};
  ProcessUsage usage{.run_queue_percent = process.mean(devices::kRunQueueWait.name),
                     .switches_per_second = process.mean(devices::kSwitches.name),
                     .peak_memory_bytes = process.most(devices::kResidentMemory.name),
                     .free_memory_bytes = host.least("available memory")};
  if (const std::optional<double> limit = host.least("cgroup memory limit")) {
    const double held = Counters{rank, std::nullopt, kJobPrefix, window}
                            .most(devices::kResidentMemory.name)
                            .value_or(0);
    usage.free_memory_bytes = std::min(*limit - held, usage.free_memory_bytes.value_or(*limit));
  }
  return usage;
}

GpuSensors sensors_of(const Rank& rank, const Gpu& gpu, Interval window) {
  const Counters own{rank, gpu.index, "", window};
  const std::optional<double> recorded_rest = own.least("memory allocated before forward");
  return {.power_capped_percent = own.mean("throttled by power"),
          .heat_capped_percent = own.mean("throttled by heat"),
          .clock_megahertz = own.mean("SM clock"),
          .highest_clock_megahertz = own.most("highest SM clock"),
          .watts = own.mean("power"),
          .limit_watts = own.mean("power limit"),
          .highest_limit_watts = own.most("highest power limit"),
          .temperature_celsius = own.mean("temperature"),
          .memory_bytes =
              gpu.memory_bytes ? static_cast<double>(*gpu.memory_bytes) : own.most("total memory"),
          .peak_bytes = std::max(own.most("peak memory allocated"), own.most(kMemoryAllocated)),
          .resting_bytes = recorded_rest ? recorded_rest : own.least(kMemoryAllocated)};
}

}  // namespace stoker::analysis
