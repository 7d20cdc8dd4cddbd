#pragma once

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "base/error.h"

namespace stoker {

/// A new folder, which is removed with all that is in it at the end of its scope.
class TemporaryFolder {
 public:
  /// Throws `Error` if it cannot be made.
  explicit TemporaryFolder(
      const std::filesystem::path& parent = std::filesystem::temp_directory_path()) {
    std::string name = (parent / ".stoker-XXXXXX").string();
    if (mkdtemp(name.data()) == nullptr) {
      throw Error{"cannot write in " + parent.string() + ": " + errno_text(errno),
                  "Check that the folder exists, is writable and has room."};
    }
    path_ = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  TemporaryFolder(TemporaryFolder&&) = delete;
  TemporaryFolder& operator=(TemporaryFolder&&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace stoker
