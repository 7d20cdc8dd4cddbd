#pragma once

#include <sys/types.h>

#include <filesystem>

#include "base/file_descriptor.h"

namespace stoker {

/// A new folder, which is removed with all that is in it at the end of its scope.
class TemporaryFolder {
 public:
  /// Throws `Error` if it cannot be made.
  explicit TemporaryFolder(
      const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  TemporaryFolder(TemporaryFolder&&) = delete;
  TemporaryFolder& operator=(TemporaryFolder&&) = delete;
  ~TemporaryFolder();

  /// Also if a signal ends this process. It starts a child, which waits for that.
  void remove_in_any_case();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  FileDescriptor lifeline_;
  pid_t remover_ = 0;
};

}  // namespace stoker
