#include "base/temporary_folder.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <string>

#include "base/error.h"

namespace stoker {

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent) {
  std::string name = (parent / ".stoker-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) {
    throw Error{"cannot write in " + parent.string() + ": " + errno_text(errno),
                "Check that the folder exists, is writable and has room."};
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  lifeline_.close();
  if (remover_ > 0) waitpid(remover_, nullptr, 0);
}

void TemporaryFolder::remove_in_any_case() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  const FileDescriptor reader{ends[0]};
  lifeline_ = FileDescriptor{ends[1]};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, reader.get(), STDIN_FILENO);
  // In a session of its own, Ctrl-C does not reach it.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  std::array<std::string, 4> words{"sh", "-c", R"(read _; exec rm -rf -- "$0")", path_};
  const std::array<char*, 5> arguments{words[0].data(), words[1].data(), words[2].data(),
                                       words[3].data(), nullptr};
  if (posix_spawn(&remover_, "/bin/sh", &actions, &attributes, arguments.data(), environ) != 0)
    remover_ = 0;
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
}

}  // namespace stoker
