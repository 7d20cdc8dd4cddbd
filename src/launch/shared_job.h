#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace stoker::launch {

/// A job whose nodes or ranks each run their own `stoker run`.
struct SharedJob {
  std::string identity;    ///< The same for all of them.
  bool is_unique = false;  ///< No later job can have it. An address and a port can be used again.
};

/// Goes by torchrun's and Accelerate's flags, the variables that they set, and Slurm's.
std::optional<SharedJob> shared_job(const std::vector<std::string>& words,
                                    const std::function<std::string(const char*)>& variable);

}  // namespace stoker::launch
