#pragma once

// Whose process a pid of the driver's is. In a container the driver may count as the host does, so
// a process here with the same number proves nothing.

#include <map>
#include <optional>
#include <string>

#include "devices/processes.h"

namespace stoker::monitor {

struct Owner {
  devices::ProcessId process;
  std::string user;
  std::string command;
  std::string recording;   ///< Under `stoker run`.
  bool is_proven = false;  ///< It has NVIDIA's driver in its memory.
};

class Owners {
 public:
  /// Nothing if the process is not visible here, or is plainly another.
  std::optional<Owner> of(int pid);
  /// Forgets those that were not asked for since the call before.
  void next_round();

  [[nodiscard]] bool sees_host() const { return sees_host_; }

 private:
  using Known = std::map<devices::ProcessId, std::optional<Owner>>;

  bool sees_host_ = devices::sees_host_pids();
  Known now_;
  Known before_;
};

}  // namespace stoker::monitor
