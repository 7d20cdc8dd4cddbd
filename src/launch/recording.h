#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "launch/job.h"

namespace stoker::launch {

/// The folder of a recording that is about to be made.
class NewRecording {
 public:
  /// Claims `folder`, which must be new or empty: throws `Error` otherwise. Throws
  /// `std::system_error` if it cannot be written.
  static NewRecording at(const std::filesystem::path& folder,
                         const std::vector<std::string>& words);
  /// Claims a new folder inside `parent`, named after the time and the script.
  static NewRecording inside(const std::filesystem::path& parent,
                             const std::vector<std::string>& words);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  /// Sets the variables that bring the hooks into the command's Python.
  void attach_to(Command& command) const;

  void finish(const Ending& ending) const;
  /// Leaves things as they were, for a command that did not start.
  void discard() const;

 private:
  explicit NewRecording(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// False if the folder is in use.
  bool claim(const std::vector<std::string>& words);

  std::filesystem::path folder_;
  std::vector<std::filesystem::path> made_;  // Innermost first.
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

}  // namespace stoker::launch
