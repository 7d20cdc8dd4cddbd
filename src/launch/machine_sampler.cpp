#include "launch/machine_sampler.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <thread>
#include <tuple>

#include "base/clock.h"
#include "devices/host_meter.h"
#include "devices/nvml.h"
#include "devices/process_tree.h"
#include "wire/appender.h"
#include "wire/encoder.h"

namespace stoker::launch {
namespace {

// Four samples a second at first, and then ever fewer: about 11,000 in a week.
constexpr std::int64_t kShortestPeriodNs = kSecondNs / 4;
constexpr std::int64_t kLongestPeriodNs = 60 * kSecondNs;
constexpr std::int64_t kAgeOverPeriod = 250;
// For a job of many threads, sampling slows down to take no more of a core than this fraction.
constexpr std::int64_t kPeriodOverCost = 500;

}  // namespace

class MachineSampler::Output {
 public:
  explicit Output(const std::filesystem::path& folder)
      : file_(folder.string(), wire::kMachineFileExtension) {}

  void stop() { stopped_ = true; }

  /// Calls `sample` until stopped.
  void repeat(const auto& sample) {
    const std::int64_t started_ns = now_ns();
    for (std::int64_t period_ns = kShortestPeriodNs;;) {
      std::this_thread::sleep_for(std::chrono::nanoseconds{period_ns});
      if (stopped_) return;
      const std::int64_t cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
      sample(now_ns());
      if (!write()) return;
      const std::int64_t cost_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
      period_ns =
          std::clamp(std::max((now_ns() - started_ns) / kAgeOverPeriod, cost_ns * kPeriodOverCost),
                     kShortestPeriodNs, kLongestPeriodNs);
    }
  }

  void add(wire::Series owner, const devices::Readings& readings, std::int64_t at_ns) {
    const std::scoped_lock lock{mutex_};
    for (const devices::Reading& reading : readings.all()) {
      std::uint32_t& id = ids_[{owner.owner, owner.owner_id, reading.name}];
      if (id == 0) {
        id = owner.id = static_cast<std::uint32_t>(ids_.size());
        owner.name = reading.name;
        owner.unit = reading.unit;
        encoder_.add(owner);
      }
      encoder_.add(wire::Reading{id, at_ns, reading.value});
    }
  }

 private:
  bool write() {
    const std::scoped_lock lock{mutex_};
    return !stopped_ && file_.append(encoder_.take_chunks()) == 0;
  }

  std::atomic<bool> stopped_{false};
  std::mutex mutex_;
  wire::Appender file_;
  wire::ChunkEncoder encoder_;
  std::map<std::tuple<wire::Owner, std::uint32_t, std::string>, std::uint32_t> ids_;
};

MachineSampler::MachineSampler(const std::filesystem::path& folder, int job_pid)
    : output_(std::make_shared<Output>(folder)) {
  const auto start = [this](auto work) {
    try {
      std::thread{[output = output_, work] {
        try {
          work(*output);
        } catch (const std::exception&) {
          return;  // Most often, there is no NVIDIA driver.
        }
      }}.detach();
    } catch (const std::system_error&) {
      return;
    }
  };
  start([job_pid](Output& output) {
    devices::ProcessTree tree{job_pid, now_ns()};
    devices::HostMeter host;
    host.sample(now_ns());
    output.repeat([&](std::int64_t at_ns) {
      const devices::ProcessTree::Sample sample = tree.sample(at_ns);
      output.add({.owner = wire::Owner::kJob}, sample.all, at_ns);
      for (const auto& [pid, own] : sample.each)
        output.add({.owner = wire::Owner::kProcess, .owner_id = static_cast<std::uint32_t>(pid)},
                   own, at_ns);
      output.add({.owner = wire::Owner::kHost}, host.sample(at_ns), at_ns);
    });
  });
  start([](Output& output) {
    devices::Nvml nvml;
    output.repeat([&](std::int64_t /*at_ns*/) {
      for (const devices::Nvml::Gpu& gpu : nvml.gpus()) {
        const std::int64_t at_ns = now_ns();
        output.add({.owner = wire::Owner::kGpu, .owner_id = gpu.index, .uuid = gpu.uuid},
                   nvml.sample(gpu), at_ns);
      }
    });
  });
}

MachineSampler::~MachineSampler() { output_->stop(); }

}  // namespace stoker::launch
