#include "launch/errand.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <map>
#include <thread>

#include "base/file_descriptor.h"
#include "base/files.h"
#include "base/spawn.h"
#include "base/text.h"
#include "devices/kernel_files.h"
#include "devices/processes.h"

namespace stoker::launch {
namespace {

pid_t start_apart(const Command& command, int output) {
  const FileDescriptor nothing{::open("/dev/null", O_RDONLY | O_CLOEXEC)};
  const std::optional<pid_t> pid = spawn({.words = command.words,
                                          .environment = command.environment,
                                          .input = nothing.get(),
                                          .output = output,
                                          .errors = output,
                                          .own_session = true});
  if (!pid) throw Error{cannot_start(command.words[0], errno)};
  return *pid;
}

std::vector<int> our_descendants() {
  std::multimap<int, int> children;
  for (const int pid : devices::all_pids()) {
    if (const auto status = devices::status_of(pid)) children.emplace(status->parent, pid);
  }
  std::vector<int> found{getpid()};
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (auto [child, end] = children.equal_range(found[i]); child != end; ++child)
      found.push_back(child->second);
  }
  found.erase(found.begin());
  return found;
}

}  // namespace

Errand::Errand(const Command& command, const std::filesystem::path& output) {
  const FileDescriptor log{::open(output.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)};
  if (!log)
    throw Error{"cannot write " + output.string() + ": " + errno_text(errno), "Make room there."};
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  pid_ = start_apart(command, log.get());
  // If memory runs out, it is the one to go.
  const std::string score = "/proc/" + std::to_string(pid_) + "/oom_score_adj";
  write_all(FileDescriptor{::open(score.c_str(), O_WRONLY | O_CLOEXEC)}.get(), "1000");
}

bool Errand::reap() {
  while (true) {
    int status = 0;
    rusage used{};
    const pid_t pid = wait4(-1, &status, WNOHANG, &used);
    if (pid <= 0) return pid == 0;
    peak_bytes_ = std::max(peak_bytes_, 1024 * static_cast<double>(used.ru_maxrss));
    if (pid != pid_) continue;
    ending_ = Ending::of(status);
  }
}

std::optional<Ending> Errand::ending() {
  reap();
  return ending_;
}

void Errand::kill_all() {
  // One that hangs in a driver may never end.
  for (int round = 0; round < 3000 && reap(); ++round) {
    for (const int pid : our_descendants()) kill(pid, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
}

double Errand::peak_memory_bytes() {
  for (const int pid : our_descendants()) {
    const std::string status = read_or_empty("/proc/" + std::to_string(pid) + "/status");
    peak_bytes_ = std::max(peak_bytes_, 1024 * devices::number_after(status, "VmHWM:").value_or(0));
  }
  return peak_bytes_;
}

Reply ask(const std::vector<std::string>& words) { return ask_within({words}, kMaxEventLength); }

Reply ask_within(const Command& command, Duration limit) {
  const FileDescriptor output{memfd_create("reply", MFD_CLOEXEC)};
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  const auto deadline = std::chrono::steady_clock::now() + limit;
  const pid_t pid = start_apart(command, output.get());
  int status = -1;
  while (waitpid(pid, &status, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() > deadline) kill(-pid, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
  }
  return {status == 0, read_or_empty("/proc/self/fd/" + std::to_string(output.get()))};
}

}  // namespace stoker::launch
