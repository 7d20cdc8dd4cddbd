#include "base/temporary_folder.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <string>

#include "base/error.h"
#include "base/spawn.h"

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
  remover_ = spawn({.words = {"/bin/sh", "-c", R"(read _; exec rm -rf -- "$0")", path_},
                    .input = reader.get(),
                    .own_session = true})
                 .value_or(0);
}

}  // namespace stoker
