#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "model/rank.h"
#include "wire/records.h"

namespace stoker::import {

/// What one `stoker run` sampled beside its job.
struct MachineFile {
  /// Reads whose samples it holds. Throws `Error` if it is no such file.
  explicit MachineFile(std::filesystem::path file);

  std::filesystem::path path;
  std::string host;
  std::set<std::uint32_t> pids;
};

/// Which of a machine's series are one rank's.
struct MachineShare {
  std::map<std::uint32_t, std::string> processes;  ///< What to call each, by process id.
  std::map<std::string, int> gpus;                 ///< CUDA's index, by UUID.
  bool host = false;       ///< The host's and the whole job's go to the first rank there.
  bool every_gpu = false;  ///< For a rank that used GPUs, if it is not known which.
};

void add_machine_counters(const MachineFile& machine, const MachineShare& share, Rank& rank);

}  // namespace stoker::import
