// Runs a command, and ends stderr with its peak memory in bytes. A process inherits its parent's
// peak, so Python cannot measure a smaller program than itself.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const pid_t child = fork();
  if (child == 0) {
    execvp(argv[1], argv + 1);
    _exit(127);
  }
  int status = 0;
  rusage usage{};
  if (wait4(child, &status, 0, &usage) != child) return 2;
  std::cerr << "\n" << usage.ru_maxrss * 1024 << "\n";
  return WIFEXITED(status) ? WEXITSTATUS(status) : 2;
}
