#pragma once

#include <vector>

#include "devices/nvml.h"
#include "monitor/owners.h"
#include "share/scheduler.h"

namespace stoker::sharing {

/// The machine's devices, with their memory put down to the queue's jobs or to others.
class Survey {
 public:
  /// Throws `Error` if there is no driver.
  Survey() = default;

  std::vector<Device> devices(const std::vector<QueuedJob>& jobs);

 private:
  devices::Nvml nvml_;
  monitor::Owners owners_;
};

/// Set for a job and all that it starts, to its id and the time it was submitted.
inline constexpr const char* kJobVariable = "STOKER_JOB";
std::string job_mark(const QueuedJob& job);

}  // namespace stoker::sharing
