#pragma once

#include <filesystem>
#include <memory>

namespace stoker::launch {

/// Samples the job's processes, the host and its GPUs into a recording, from threads of its own.
/// It fails quietly: what it could not sample is unknown.
class MachineSampler {
 public:
  MachineSampler(const std::filesystem::path& folder, int job_pid);
  MachineSampler(const MachineSampler&) = delete;
  MachineSampler& operator=(const MachineSampler&) = delete;
  MachineSampler(MachineSampler&&) = delete;
  MachineSampler& operator=(MachineSampler&&) = delete;
  /// Waits for no thread, since a driver that hangs must not keep the job's exit status back.
  ~MachineSampler();

 private:
  class Output;
  std::shared_ptr<Output> output_;
};

}  // namespace stoker::launch
