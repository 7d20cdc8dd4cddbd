#include "share/survey.h"

#include <fmt/format.h>

#include "monitor/watch.h"

namespace stoker::sharing {
namespace {

constexpr int kDeepestAncestry = 64;

const QueuedJob* job_of(int pid, const std::vector<QueuedJob>& jobs) {
  const std::string mark = devices::variable_of(pid, kJobVariable);
  std::optional<devices::ProcessStatus> status = devices::status_of(pid);
  for (int depth = 0; status && depth < kDeepestAncestry; ++depth) {
    for (const QueuedJob& job : jobs) {
      if (job.state == JobState::kRunning &&
          (status->id == job.process || status->id == job.submitter || mark == job_mark(job)))
        return &job;
    }
    status = devices::status_of(status->parent);
  }
  return nullptr;
}

/// Memory that no visible process explains is the queue's as far as its jobs have not been seen to
/// use their shares, unless it was there before them.
double foreign_part(const Device& device, const std::vector<QueuedJob>& jobs) {
  double unseen_shares = 0;
  double there_before = device.unexplained_bytes;
  for (const QueuedJob& job : jobs) {
    const auto grant = std::ranges::find(job.grants, device.uuid, &Grant::uuid);
    if (job.state != JobState::kRunning || grant == job.grants.end()) continue;
    if (!device.used_by.contains(job.id)) unseen_shares += grant->bytes;
    there_before = std::min(there_before, grant->unexplained_bytes);
  }
  return std::max(device.unexplained_bytes - unseen_shares, there_before);
}

void account_for(Device& device, const devices::GpuMemory& memory,
                 const std::vector<monitor::Holder>& holders, const std::vector<QueuedJob>& jobs) {
  device.usable_bytes = memory.usable();
  double explained = 0;
  bool has_unseen_process = false;
  for (const monitor::Holder& holder : holders) {
    if (device.is_slice && holder.slice != device.uuid) continue;
    if (!holder.owner && holder.computes) {
      has_unseen_process = true;
      continue;
    }
    const QueuedJob* const job = holder.owner ? job_of(holder.pid, jobs) : nullptr;
    const bool is_ours =
        job != nullptr && std::ranges::count(job->grants, device.uuid, &Grant::uuid) > 0;
    if (!is_ours && holder.computes) device.has_foreign_job = true;
    if (!holder.memory_bytes) continue;
    explained += *holder.memory_bytes;
    (is_ours ? device.used_by[job->id] : device.foreign_bytes) += *holder.memory_bytes;
  }
  device.unexplained_bytes = std::max(0.0, memory.used.value_or(0) - explained);
  // An older driver counts its own reserve as used.
  if (!memory.reserved && !has_unseen_process && device.unexplained_bytes < (1 << 30))
    device.usable_bytes -= std::exchange(device.unexplained_bytes, 0);
  const double foreign = foreign_part(device, jobs);
  device.foreign_bytes += foreign;
  device.has_foreign_job = device.has_foreign_job || foreign >= usage::kHeldFromBytes;
}

}  // namespace

std::string job_mark(const QueuedJob& job) {
  return fmt::format("{}@{:.3f}", job.id, job.submitted);
}

std::vector<Device> Survey::devices(const std::vector<QueuedJob>& jobs) {
  std::vector<Device> all;
  owners_.next_round();
  for (const devices::Nvml::Gpu& id : nvml_.gpus()) {
    monitor::WatchedGpu gpu{.id = id};
    monitor::find_holders(nvml_, owners_, gpu);
    const std::string label = fmt::format("GPU {}", id.index);
    if (!gpu.slices) {
      account_for(all.emplace_back(Device{id.uuid, label}), nvml_.memory(id), gpu.holders, jobs);
      continue;
    }
    double sliced = 0;
    for (const devices::MigSlice& slice : *gpu.slices) sliced += slice.memory.usable();
    int number = 0;
    for (const devices::MigSlice& slice : *gpu.slices) {
      all.push_back({.uuid = slice.uuid,
                     .label = fmt::format("{} slice {}", label, number++),
                     .gpus = slice.memory.usable() / std::max(sliced, nvml_.memory(id).usable()),
                     .is_slice = true});
      account_for(all.back(), slice.memory, gpu.holders, jobs);
    }
  }
  std::erase_if(
      all, [](const Device& device) { return device.usable_bytes <= 0 || device.uuid.empty(); });
  return all;
}

}  // namespace stoker::sharing
