#include "monitor/watch.h"

#include <fmt/format.h>

#include "base/clock.h"
#include "base/host.h"
#include "base/text.h"

namespace stoker::monitor {
namespace {

HostLoad load_of(const devices::Readings& readings) {
  HostLoad load;
  for (const auto& [name, unit, value] : readings.all()) {
    if (name == "CPU") load.cpu_percent = value;
    if (name == "cores") load.cores = value;
    if (name == "available memory") load.available_bytes = value;
    if (!name.starts_with("disk ") || name.starts_with("disk dm-") || name.starts_with("disk md"))
      continue;
    if (name.ends_with(" read"))
      load.read_bytes_per_second = load.read_bytes_per_second.value_or(0) + value;
    if (name.ends_with(" written"))
      load.written_bytes_per_second = load.written_bytes_per_second.value_or(0) + value;
    if (name.ends_with(" busy"))
      load.disk_busy_percent = std::clamp(value, load.disk_busy_percent.value_or(0), 100.0);
  }
  if (load.cpu_percent)
    load.cpu_percent = std::min(100.0, *load.cpu_percent / load.cores.value_or(1));
  return load;
}

void share_out(WatchedGpu& gpu) {
  const auto weight = [](const Holder& holder) {
    return holder.computes ? std::max(1.0, holder.memory_bytes.value_or(1)) : 0;
  };
  double whole = 0;
  for (const Holder& holder : gpu.holders) whole += weight(holder);
  if (gpu.slices) {
    double sliced = 0;
    for (const devices::MigSlice& slice : *gpu.slices) sliced += slice.memory.total.value_or(0);
    whole = std::max(whole, sliced);
  }
  for (Holder& holder : gpu.holders) holder.share = whole > 0 ? weight(holder) / whole : 0;
}

usage::Occupants occupants_of(const WatchedGpu& gpu, const std::vector<RecordedJob>& jobs) {
  usage::Occupants occupants;
  for (const Holder& holder : gpu.holders) {
    occupants.has_processes = occupants.has_processes || holder.computes;
    const auto job = std::ranges::find(jobs, holder.owner ? holder.owner->recording : "",
                                       &RecordedJob::recording);
    if (job == jobs.end()) continue;
    occupants.steps_go_on = occupants.steps_go_on || job->steps_go_on;
    if (job->has_stalled) occupants.stalled_seconds = job->seconds_since_step;
    if (const auto& progress = job->progress; progress && job->steps_go_on)
      occupants.data_share = progress->data_share;
  }
  return occupants;
}

void weigh_doubts(Snapshot& snapshot, bool sees_host) {
  std::size_t unseen = 0;
  for (const WatchedGpu& gpu : snapshot.gpus) {
    unseen += static_cast<std::size_t>(
        std::ranges::count_if(gpu.holders, [](const Holder& holder) { return !holder.owner; }));
  }
  // In a container, one pid that fits nothing shows that the driver counts otherwise than we do.
  for (WatchedGpu& gpu : snapshot.gpus) {
    for (Holder& holder : gpu.holders)
      holder.may_signal = holder.owner && holder.owner->is_proven && (sees_host || unseen == 0);
  }
  if (unseen == 0) return;
  snapshot.warnings.push_back(
      {"owner-not-visible",
       fmt::format("The owner of {} is not visible from here, as happens in a container.",
                   counted(unseen, "process", "processes"))});
}

}  // namespace

double unix_seconds() { return seconds_of(Duration{read_clock(CLOCK_REALTIME)}); }

void find_holders(const devices::Nvml& nvml, Owners& owners, WatchedGpu& gpu) {
  const auto add = [&](const devices::GpuProcesses& processes, const std::string& slice) {
    gpu.knows_holders = gpu.knows_holders || processes;
    if (!processes) return;
    for (const devices::GpuProcess& process : *processes)
      gpu.holders.push_back({process, owners.of(process.pid), slice});
  };
  gpu.slices = nvml.slices(gpu.id);
  if (gpu.slices) {
    for (const devices::MigSlice& slice : *gpu.slices) add(slice.processes, slice.uuid);
  }
  if (!gpu.knows_holders) {
    devices::GpuProcesses processes = nvml.processes(gpu.id);
    if (processes) nvml.add_utilization(gpu.id, *processes);
    add(processes, "");
  }
  share_out(gpu);
}

Watch::Watch(Findings findings) : jobs_(findings) {
  try {
    judges_.resize(nvml_.emplace().gpus().size());
    if (judges_.empty()) no_gpu_ = Warning{"no-gpu", "No GPU: NVIDIA's driver lists none."};
  } catch (const Error& error) {
    no_gpu_ = Warning{"no-gpu", fmt::format("No GPU: {}. {}", error.what(), error.next_action())};
    if (dynamic_cast<const devices::NoDriver*>(&error) == nullptr) fault_ = error;
  }
}

WatchedGpu Watch::sample_gpu(std::size_t place, const Snapshot& snapshot) {
  const devices::Nvml& nvml = nvml_.value();
  WatchedGpu gpu{.id = nvml.gpus()[place], .figures = nvml.figures(nvml.gpus()[place])};
  find_holders(nvml, owners_, gpu);
  const devices::GpuFigures& figures = gpu.figures;
  gpu.sample = {snapshot.at,         figures.utilization, figures.memory_traffic,
                figures.memory.used, figures.watts,       figures.watt_limit};
  // Where the driver's reserve counts as used, only the processes tell whether it is held.
  usage::Sample judged = gpu.sample;
  if (!figures.memory.reserved && gpu.knows_holders && figures.memory.used < (1U << 30U))
    judged.memory_bytes.reset();
  gpu.verdict = judges_[place].take(judged, occupants_of(gpu, snapshot.jobs));
  gpu.evidence = judges_[place].evidence();
  if (gpu.verdict.state != usage::State::kUnknown) return gpu;
  if (gpu.slices) {
    gpu.evidence = "under MIG the driver does not report utilization";
  } else if (!gpu.answers()) {
    gpu.evidence = "it does not answer, and may have fallen off the bus: see dmesg";
  }
  return gpu;
}

HostLoad Watch::load() { return load_of(host_.sample(now_ns())); }

Snapshot Watch::sample() {
  Snapshot snapshot{.at = unix_seconds(),
                    .host = host_name(),
                    .driver = nvml_ ? nvml_->driver_version() : "",
                    .jobs = jobs_.sample()};
  if (no_gpu_) snapshot.warnings.push_back(*no_gpu_);
  owners_.next_round();
  for (std::size_t place = 0; place < judges_.size(); ++place)
    snapshot.gpus.push_back(sample_gpu(place, snapshot));
  if (nvml_ && nvml_->unreachable() > 0) {
    snapshot.warnings.push_back(
        {"gpu-unreachable",
         counted(nvml_->unreachable(), "GPU") + " did not answer. See nvidia-smi and dmesg."});
  }
  weigh_doubts(snapshot, owners_.sees_host());
  snapshot.load = load();
  return snapshot;
}

}  // namespace stoker::monitor
