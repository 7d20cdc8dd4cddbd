#include "devices/processes.h"

#include <pwd.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <csignal>

#include "base/file_descriptor.h"
#include "base/files.h"
#include "base/text.h"
#include "devices/kernel_files.h"

namespace stoker::devices {
namespace {

// The same on every architecture; older C libraries do not name them.
constexpr long kPidfdSendSignal = 424;
constexpr long kPidfdOpen = 434;
/// PROC_PID_INIT_INO of the kernel's linux/proc_ns.h.
constexpr ino_t kFirstPidNamespace = 0xEFFFFFFC;

std::string process_file(int pid, const char* name) {
  return read_or_empty("/proc/" + std::to_string(pid) + "/" + name);
}

}  // namespace

std::vector<int> all_pids() {
  std::vector<int> pids;
  for (const std::string& name : entries_of("/proc")) {
    if (const std::optional<int> pid = leading_number<int>(name)) pids.push_back(*pid);
  }
  return pids;
}

std::optional<ProcessStatus> status_of(int pid) {
  const std::string all = process_file(pid, "stat");
  const std::string_view rest = std::string_view{all}.substr(all.rfind(')') + 1);
  const std::optional<double> parent = word_number(rest, 1);
  const std::optional<double> started = word_number(rest, 19);
  const bool has_ended = rest.starts_with(" Z") && word_number(rest, 17) <= 1;
  if (!parent || !started || has_ended) return std::nullopt;
  return ProcessStatus{{pid, static_cast<std::int64_t>(*started)},
                       static_cast<int>(*parent),
                       rest.starts_with(" T")};
}

std::optional<uid_t> uid_of(int pid) { return number_after(process_file(pid, "status"), "\nUid:"); }

std::vector<std::string> command_of(int pid) {
  constexpr std::string_view kEnd{"\0", 1};
  const std::string all = process_file(pid, "cmdline");
  std::vector<std::string> words;
  for (std::string_view rest = all; !rest.empty(); rest = after(rest, kEnd))
    words.emplace_back(before(rest, kEnd));
  while (!words.empty() && words.back().empty()) words.pop_back();
  return words;
}

std::string variable_of(int pid, std::string_view name) {
  const std::string end(1, '\0');
  const std::string all = end + process_file(pid, "environ");
  return std::string{before(after(all, end + std::string{name} + "="), end)};
}

std::optional<bool> uses_gpu(int pid) {
  const std::string maps = process_file(pid, "maps");
  // A thread of the kernel has no maps, and no command either.
  if (maps.empty()) return command_of(pid).empty() ? std::optional{false} : std::nullopt;
  return contains_any(maps, {"/libcuda.so", "/dev/nvidia", "/libnvidia-gl", "/nvidia_drv.so"});
}

bool sees_host_pids() {
  struct stat status{};
  return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino == kFirstPidNamespace;
}

bool send_signal(const ProcessId& process, int signal) {
  if (process.pid <= 1) return false;
  const FileDescriptor handle{static_cast<int>(syscall(kPidfdOpen, process.pid, 0))};
  const std::optional<ProcessStatus> now = status_of(process.pid);
  if (!now || now->id != process) return false;
  // Linux has had pidfd_open since 5.3.
  return handle ? syscall(kPidfdSendSignal, handle.get(), signal, nullptr, 0) == 0
                : kill(process.pid, signal) == 0;
}

std::string user_name(uid_t uid) {
  std::vector<char> buffer(1 << 14);
  passwd entry{};
  passwd* found = nullptr;
  getpwuid_r(uid, &entry, buffer.data(), buffer.size(), &found);
  return found == nullptr ? std::to_string(uid) : found->pw_name;
}

bool is_user(const std::string& name) {
  std::vector<char> buffer(1 << 14);
  passwd entry{};
  passwd* found = nullptr;
  getpwnam_r(name.c_str(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr || name.find_first_not_of("0123456789") == std::string::npos;
}

}  // namespace stoker::devices
