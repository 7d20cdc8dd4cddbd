#include "base/spawn.h"

#include <spawn.h>
#include <unistd.h>

#include <cerrno>

#include "base/text.h"

namespace stoker {

std::vector<char*> argv_of(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::optional<pid_t> spawn(Child child) {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!child.environment.contains(std::string{before(*entry, "=")}))
      environment.emplace_back(*entry);
  }
  for (const auto& [name, value] : child.environment)
    environment.emplace_back(name).append("=").append(value);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (child.input) posix_spawn_file_actions_adddup2(&files, *child.input, STDIN_FILENO);
  if (child.output) posix_spawn_file_actions_adddup2(&files, *child.output, STDOUT_FILENO);
  if (child.errors) posix_spawn_file_actions_adddup2(&files, *child.errors, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (child.own_session) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t pid = 0;
  const int code = posix_spawnp(&pid, child.words[0].c_str(), &files, &attributes,
                                argv_of(child.words).data(), argv_of(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  errno = code;
  return code == 0 ? std::optional{pid} : std::nullopt;
}

}  // namespace stoker
