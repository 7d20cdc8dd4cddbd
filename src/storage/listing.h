#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/file_descriptor.h"

namespace stoker::storage {

struct Entry {
  std::string path;  ///< Below the root.
  std::int64_t bytes = 0;
  std::int64_t modified_ns = 0;
  mode_t mode = 0;

  static Entry of(std::string path, const struct stat& status);
};

/// A file that could not be read or written, and why.
struct Problem {
  std::string path;
  std::string cause;
};

/// All that is in a folder or, for a file, that one alone.
struct Listing {
  FileDescriptor root{};
  std::filesystem::path folder;
  std::vector<Entry> files;
  std::vector<Entry> folders;  ///< Each after its parent; not the root.
  std::vector<Entry> links;
  std::vector<Problem> problems;
  std::size_t special = 0;  ///< Pipes, sockets and devices.
  std::int64_t bytes = 0;

  /// To read, without touching its time of access where that is allowed. Never waits for a pipe.
  [[nodiscard]] FileDescriptor open(const Entry& file) const;
};

/// With `follow`, a link stands for what it leads to, and a folder is not entered again from within
/// itself. Throws `Error` if the root cannot be read, or after Ctrl-C.
Listing list(const std::filesystem::path& root, bool follow);

/// Whether `inner` is `outer` or lies below it, after links are resolved. Neither has to exist.
bool lies_in(const std::filesystem::path& inner, const std::filesystem::path& outer);

}  // namespace stoker::storage
