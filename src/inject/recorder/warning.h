#pragma once

#include <fcntl.h>

#include <string>
#include <string_view>

#include "base/file_descriptor.h"

namespace stoker::recorder {

/// Warns once for all the processes of a recording, by leaving the file `marker` in it.
inline void warn_once(const std::string& folder, std::string_view marker, const std::string& text) {
  const std::string path = folder + "/" + std::string{marker};
  const FileDescriptor file{::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
  if (!file && errno == EEXIST) return;
  write_all(STDERR_FILENO, "stoker: warning: " + text + ". The job goes on.\n");
}

inline void warn_of_failure(const std::string& folder, std::string_view reason) {
  warn_once(folder, "failed", "recording stopped (" + std::string{reason} + ")");
}

}  // namespace stoker::recorder
