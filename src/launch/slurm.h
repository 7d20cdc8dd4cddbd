#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace stoker::launch {

struct SlurmId {
  std::string number;
  std::string cluster;  ///< Empty for the local one.
};

/// Queues a command as a batch job that starts in the current folder, and returns the job's id.
/// `options` are sbatch's, and with no `output` it chooses. Throws `Error` with what Slurm said.
SlurmId submit_to_slurm(const std::vector<std::string>& words,
                        const std::vector<std::string>& options,
                        const std::filesystem::path& output);

/// Whether it waits or runs. While Slurm does not answer, it is taken to.
bool is_in_slurm(const SlurmId& id);

void cancel_in_slurm(const SlurmId& id);

}  // namespace stoker::launch
