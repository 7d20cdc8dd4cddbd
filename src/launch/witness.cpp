#include "launch/witness.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <iterator>
#include "base/files.h"

namespace stoker::launch {
namespace {

constexpr timespec kPatience{.tv_sec = 0, .tv_nsec = 50'000'000};
constexpr int kAnswerTimeoutMs = 1000;

/// Takes the job's words as its own, so that `pkill -f` picks it exactly when it picks the job.
void rename_self(const std::vector<std::string>& words) {
  prctl(PR_SET_NAME, "signal-witness");
  const std::string own = read_or_empty("/proc/self/cmdline");
  std::string wanted;
  for (const std::string& word : words) wanted.append(word).push_back('\0');
  if (own.empty() || wanted.size() > own.size() ||
      own.c_str() != std::string_view{program_invocation_name})
    return;
  wanted.resize(own.size(), '\0');
  wanted.copy(program_invocation_name, wanted.size());
}

[[noreturn]] void answer_questions(int socket) {
  // A pipe must close when the job and stoker have let go of it.
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (standard != socket) close(standard);
  }
  for (int signal = 0; recv(socket, &signal, sizeof signal, MSG_WAITALL) == sizeof signal;) {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, signal);
    const int received = sigtimedwait(&wanted, nullptr, &kPatience) == signal ? signal : 0;
    send(socket, &received, sizeof received, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

Witness::Witness(const std::vector<std::string>& job_words) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  socket_ = FileDescriptor{ends[0]};
  const FileDescriptor theirs{ends[1]};
  pid_ = fork();
  if (pid_ == 0) {
    socket_.close();
    rename_self(job_words);
    answer_questions(theirs.get());
  }
}

Witness::~Witness() {
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool Witness::also_received(int signal) {
  pollfd answer{.fd = socket_.get(), .events = POLLIN};
  int received = 0;
  return send(socket_.get(), &signal, sizeof signal, MSG_NOSIGNAL) == sizeof signal &&
         poll(&answer, 1, kAnswerTimeoutMs) == 1 &&
         recv(socket_.get(), &received, sizeof received, MSG_WAITALL) == sizeof received &&
         received == signal;
}

}  // namespace stoker::launch
