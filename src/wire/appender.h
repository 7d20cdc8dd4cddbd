#pragma once

#include <string>
#include <string_view>

namespace stoker::wire {

/// This process's file of records in a recording's folder, named HOST-PID and an extension.
class Appender {
 public:
  Appender(std::string folder, std::string_view extension)
      : folder_(std::move(folder)), extension_(extension) {}

  /// Zero, or the `errno` of the failure. The first call makes the file, with its header and its
  /// `Process` record.
  int append(std::string_view chunks);

 private:
  int create();

  std::string folder_;
  std::string_view extension_;
  std::string path_;  // Empty until the file exists.
};

}  // namespace stoker::wire
