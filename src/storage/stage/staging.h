#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "storage/listing.h"

namespace stoker::storage {

struct StageRequest {
  std::filesystem::path source;
  std::filesystem::path destination;
  std::optional<double> limit;  ///< In bytes a second.
  std::int64_t block_bytes = 0;
  int threads = 1;
  bool verify = false;
  bool follow_links = false;
  std::filesystem::path protect;
  std::optional<double> capacity;
};

/// While it goes on, and at its end.
struct Staging {
  std::filesystem::path destination;  ///< Of this data set.
  std::size_t files = 0;
  std::int64_t bytes = 0;
  std::int64_t bytes_to_copy = 0;
  std::size_t copied_files = 0;
  std::int64_t copied_bytes = 0;
  std::int64_t resumed_bytes = 0;  ///< Of files that an earlier run had begun.
  std::size_t skipped_files = 0;
  std::size_t verified_files = 0;
  std::size_t mended_files = 0;  ///< That had looked whole, and differed.
  double seconds = 0;
  std::optional<double> rate;  ///< The limit in force.
  std::optional<int> times_slowed;
  std::vector<std::string> dropped;
  std::vector<Problem> problems;
  std::vector<Warning> warnings;
  bool is_complete = false;
  FileDescriptor hold{};  ///< While it is open, no cache drops the data set.
};

/// Copies what is not there yet. A file that fails is one of the problems. Throws `Error` for what
/// stops it before the first file.
Staging stage(const StageRequest& request, const std::function<void(const Staging&)>& progress,
              const std::function<void()>& waiting);

}  // namespace stoker::storage
