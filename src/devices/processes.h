#pragma once

// Processes of this host, as /proc shows them.

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stoker::devices {

/// A pid is used again in time, but never with the same start.
struct ProcessId {
  int pid = 0;
  std::int64_t started = 0;  ///< In ticks since boot.

  friend auto operator<=>(const ProcessId&, const ProcessId&) = default;
};

struct ProcessStatus {
  ProcessId id;
  int parent = 0;
  bool is_stopped = false;
};

std::vector<int> all_pids();
/// Nothing if there is no such process, or it has ended.
std::optional<ProcessStatus> status_of(int pid);
std::optional<uid_t> uid_of(int pid);
std::vector<std::string> command_of(int pid);
/// As it was when the process started. Empty if it is not ours to read.
std::string variable_of(int pid, std::string_view name);

/// Whether it has NVIDIA's driver in its memory. Unknown if that is not ours to read.
std::optional<bool> uses_gpu(int pid);
/// Whether our pids are the kernel's own, and so the driver's, as outside a container.
bool sees_host_pids();

/// False if the process is gone. It never reaches a later one with the same pid.
bool send_signal(const ProcessId& process, int signal);

/// The number, for a user without a name.
std::string user_name(uid_t uid);
bool is_user(const std::string& name);

}  // namespace stoker::devices
