#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "launch/job.h"
#include "launch/shared_job.h"
#include "wire/environment.h"

namespace stoker::launch {

/// What is installed beside this program; cmake/Install.cmake has the layout.
std::filesystem::path private_folder();

/// Brings the hooks into the command's Python.
void add_hooks(Command& command);

/// The folder of a recording that is about to be made.
class NewRecording {
 public:
  /// Claims `folder`, which must be new, empty, or that of another node of the same job: throws
  /// `Error` otherwise. Throws `std::system_error` if it cannot be written.
  static NewRecording at(const std::filesystem::path& folder,
                         const std::vector<std::string>& words);
  /// Claims a new folder inside `parent`, named after the time and the script.
  static NewRecording inside(const std::filesystem::path& parent,
                             const std::vector<std::string>& words);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  /// Whether other nodes or ranks of the job may have a `stoker run` of their own that writes here.
  [[nodiscard]] bool is_shared() const { return shared_.has_value(); }

  /// Sets the variables that bring the hooks into the command's Python, and the recorder into CUDA
  /// and NVTX. Returns false if another tool already has CUDA's.
  bool attach_to(Command& command, wire::Detail detail) const;

  void finish(const Ending& ending) const;
  /// Leaves things as they were, for a command that did not start.
  void discard() const;

 private:
  NewRecording(std::filesystem::path folder, std::optional<SharedJob> shared)
      : folder_(std::move(folder)), shared_(std::move(shared)) {}

  /// False if the folder is in use.
  bool claim(const std::vector<std::string>& words);
  bool join();

  std::filesystem::path folder_;
  std::optional<SharedJob> shared_;
  std::string joined_as_;
  std::vector<std::filesystem::path> made_;  // Innermost first.
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

}  // namespace stoker::launch
