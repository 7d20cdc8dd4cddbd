#pragma once

// A recording's folder: everything in it but the events themselves.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace stoker::wire {

inline constexpr const char* kManifestName = "manifest.json";

/// Written once, before the job starts.
struct Manifest {
  std::vector<std::string> command;
  std::string directory;
  std::string host;
  std::int64_t started_unix_ns = 0;
  std::string stoker_version;
  std::optional<double> cpu_quota;  ///< In cores, where a cgroup sets one.
  /// What tells this job from others, if each of its nodes or ranks has its own `stoker run`.
  std::optional<std::string> shared_by;
};

/// Written by each `stoker run`, after its command has ended.
struct Outcome {
  std::optional<int> exit_code;
  std::optional<int> signal;
  double seconds = 0;
};

/// A recording's folder as it is now. Any part may be absent.
struct Folder {
  std::optional<Manifest> manifest;
  std::optional<Outcome> outcome;  ///< Once all have ended: the first failure, if there was one.
  bool saw_python = false;         ///< The hooks reached an interpreter.
  bool saw_torch = false;          ///< One of those imported PyTorch.
  bool failed = false;             ///< A process had to stop recording.
  std::vector<std::filesystem::path> event_files;
  std::vector<std::filesystem::path> machine_files;
};

/// False if the folder already has a manifest. Throws `std::system_error` if writing fails.
bool create_manifest(const std::filesystem::path& folder, const Manifest& manifest);
/// For each `stoker run` but the one that made the manifest. Returns its name for `create_outcome`.
std::string join(const std::filesystem::path& folder);
void create_outcome(const std::filesystem::path& folder, const std::string& joined_as,
                    const Outcome& outcome);
/// Takes back a manifest whose job never started.
void remove_manifest(const std::filesystem::path& folder);

bool is_recording(const std::filesystem::path& folder);
/// `Manifest::started_unix_ns`, of a recording of any version; zero if it is not known.
std::int64_t start_of(const std::filesystem::path& folder);
std::vector<std::filesystem::path> event_files(const std::filesystem::path& folder);
/// Throws `Error` for a recording of a later format.
Folder read_folder(const std::filesystem::path& folder);

}  // namespace stoker::wire
