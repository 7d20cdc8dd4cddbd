#include "launch/job.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "base/file_descriptor.h"
#include "base/spawn.h"
#include "launch/witness.h"

namespace stoker::launch {
namespace {

constexpr int kNotFound = 127;
constexpr int kNotExecutable = 126;

/// How signals stood when we were started, which is how the job gets them.
struct Inherited {
  sigset_t mask{};
  struct sigaction on_child{};
};

/// All that can be caught, but for the faults of our own code and a background process's stops.
sigset_t handled_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGTTIN, SIGTTOU})
    sigdelset(&signals, own);
  return signals;
}

// NOLINTBEGIN(concurrency-mt-unsafe): the child of a process with one thread.
[[noreturn]] void become_job(const Command& command, const Inherited& inherited, int report) {
  for (const auto& [name, value] : command.environment) setenv(name.c_str(), value.c_str(), 1);
  if (command.stdout_to_stderr) dup2(STDERR_FILENO, STDOUT_FILENO);
  std::vector<std::string> words = command.words;
  const std::vector<char*> arguments = argv_of(words);

  sigaction(SIGCHLD, &inherited.on_child, nullptr);
  sigprocmask(SIG_SETMASK, &inherited.mask, nullptr);
  execvp(arguments[0], arguments.data());
  write_all(report, std::to_string(errno));
  _exit(kNotFound);
}
// NOLINTEND(concurrency-mt-unsafe)

pid_t start(const Command& command, const Inherited& inherited) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw cannot_start(command.words[0], errno);
  const FileDescriptor reading{ends[0]};
  FileDescriptor writing{ends[1]};
  const pid_t pid = fork();
  if (pid < 0) throw cannot_start(command.words[0], errno);
  if (pid == 0) become_job(command, inherited, writing.get());

  writing.close();
  std::array<char, 16> code{};
  if (read(reading.get(), code.data(), code.size() - 1) <= 0) return pid;
  waitpid(pid, nullptr, 0);
  throw cannot_start(command.words[0], std::stoi(code.data()));
}

/// Lets a blocked signal have its default effect on us.
void take_default_action(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  kill(getpid(), signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  pthread_sigmask(SIG_BLOCK, &only, nullptr);
}

void relay(const siginfo_t& info, pid_t job, Witness& witness) {
  // Our own writes raise SIGPIPE and SIGXFSZ.
  if (info.si_signo == SIGCHLD || (info.si_code == SI_USER && info.si_pid == getpid())) return;
  if (!witness.also_received(info.si_signo)) kill(job, info.si_signo);
}

}  // namespace

CannotStart cannot_start(const std::string& program, int code) {
  std::error_code ignored;
  const bool is_path = program.find('/') != std::string::npos;
  const bool is_here = std::filesystem::is_regular_file(program, ignored);
  const int status = code == ENOENT ? kNotFound : kNotExecutable;
  if (is_here && program.ends_with(".py") && (code == EACCES || !is_path)) {
    return {{program + " is not a command",
             "Name the interpreter too: stoker run -- python " + program},
            status};
  }
  if (code == ENOENT && is_path && is_here) {
    return {{"cannot start " + program + ": its interpreter was not found",
             "Check its first line, the one with #!."},
            status};
  }
  if (code == ENOENT && program.find('=') != std::string::npos) {
    return {
        {program + ": command not found", "Set variables before the word stoker, not after it."},
        status};
  }
  if (code == ENOENT) {
    return {{program + ": command not found",
             "Check its spelling, and that the job's environment is active."},
            status};
  }
  return {{"cannot start " + program + ": " + errno_text(code),
           code == EACCES && is_here ? "Make it executable with chmod +x, or name its interpreter."
                                     : "Check that the command runs without stoker."},
          status};
}

Ending run_job(const Command& command, const Watcher& watcher) {
  const sigset_t handled = handled_signals();
  Inherited inherited;
  pthread_sigmask(SIG_BLOCK, &handled, &inherited.mask);
  struct sigaction keep_children{};  // Where SIGCHLD is ignored, exit codes are thrown away.
  sigaction(SIGCHLD, &keep_children, &inherited.on_child);

  Witness witness{command.words};
  const pid_t job = start(command, inherited);
  watcher.started(job);
  const auto seconds = std::chrono::floor<std::chrono::seconds>(watcher.period);
  const timespec period{.tv_sec = seconds.count(),
                        .tv_nsec = std::chrono::nanoseconds{watcher.period - seconds}.count()};
  int status = 0;
  while (waitpid(job, &status, WNOHANG) != job) {
    siginfo_t info{};
    const int signal = sigtimedwait(&handled, &info, &period);
    if (signal > 0) relay(info, job, witness);
    if (signal == SIGTSTP) {
      watcher.before_suspend();
      take_default_action(SIGTSTP);
    } else if (signal < 0 || signal == SIGWINCH) {
      watcher.tick();
    }
  }
  return Ending::of(status);
}

Ending Ending::of(int wait_status) {
  if (WIFSIGNALED(wait_status)) return {.signal = WTERMSIG(wait_status)};
  return {.exit_code = WEXITSTATUS(wait_status)};
}

void exit_like(const Ending& ending) {
  static_cast<void>(std::fflush(nullptr));
  if (!ending.signal) _exit(ending.exit_code.value_or(0));
  const rlimit no_core{};  // Ours would overwrite the job's.
  setrlimit(RLIMIT_CORE, &no_core);
  static_cast<void>(std::signal(*ending.signal, SIG_DFL));
  take_default_action(*ending.signal);
  _exit(128 + *ending.signal);  // The first process of a container cannot signal itself.
}

}  // namespace stoker::launch
