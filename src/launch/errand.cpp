#include "launch/errand.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <map>
#include <thread>

#include "base/file_descriptor.h"
#include "base/text.h"
#include "devices/kernel_files.h"
#include "devices/processes.h"

namespace stoker::launch {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn(Command command, int output) {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!command.environment.contains(std::string{before(*entry, "=")}))
      environment.emplace_back(*entry);
  }
  for (const auto& [name, value] : command.environment)
    environment.emplace_back(name).append("=").append(value);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t pid = 0;
  const int code = posix_spawnp(&pid, command.words[0].c_str(), &files, &attributes,
                                pointers_to(command.words).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (code != 0) throw Error{cannot_start(command.words[0], code)};
  return pid;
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
  pid_ = spawn(command, log.get());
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
    ending_ = WIFSIGNALED(status) ? Ending{.signal = WTERMSIG(status)}
                                  : Ending{.exit_code = WEXITSTATUS(status)};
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
    const std::string status =
        devices::read_kernel_file("/proc/" + std::to_string(pid) + "/status");
    peak_bytes_ = std::max(peak_bytes_, 1024 * devices::number_after(status, "VmHWM:").value_or(0));
  }
  return peak_bytes_;
}

Reply ask(const std::vector<std::string>& words) { return ask_within({words}, kMaxEventLength); }

Reply ask_within(const Command& command, Duration limit) {
  const FileDescriptor output{memfd_create("reply", MFD_CLOEXEC)};
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  const auto deadline = std::chrono::steady_clock::now() + limit;
  const pid_t pid = spawn(command, output.get());
  int status = -1;
  while (waitpid(pid, &status, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() > deadline) kill(-pid, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
  }
  return {status == 0, devices::read_kernel_file("/proc/self/fd/" + std::to_string(output.get()))};
}

}  // namespace stoker::launch
