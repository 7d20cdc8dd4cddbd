#pragma once

// Writing that leaves little in the cache and keeps to a rate: for staging, and for the tests of
// it.

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/file_descriptor.h"

namespace stoker::storage {

Error cannot_write(const std::filesystem::path& folder, int code);

/// Holds any number of threads to one rate together.
class Pacer {
 public:
  /// Nothing for no limit.
  explicit Pacer(std::optional<double> bytes_per_second) : rate_(bytes_per_second) {}

  /// Returns when so many more bytes are due. False after Ctrl-C or `stop`.
  bool wait_for(std::int64_t bytes);

  void set_rate(std::optional<double> bytes_per_second);
  [[nodiscard]] std::optional<double> rate();
  void stop();

 private:
  std::mutex turn_;   // Held by the thread that is next.
  std::mutex mutex_;  // Guards the rest.
  std::optional<double> rate_;
  double credit_ = 0;
  std::int64_t credited_ns_ = 0;
  bool stopped_ = false;
};

/// Sends each block on its way at once, and drops earlier ones from the cache once they have
/// arrived.
class StreamWriter {
 public:
  StreamWriter(int fd, std::int64_t from) : fd_(fd), at_(from), dropped_(from) {}

  /// False, with `errno` set, if it fails.
  bool write(std::string_view block);
  bool finish() { return drop_until(at_); }

 private:
  bool drop_until(std::int64_t end);

  int fd_;
  std::int64_t at_;
  std::int64_t dropped_;
};

/// A file that has no name, and so cannot be left behind.
struct Scratch {
  FileDescriptor file;
  std::int64_t bytes = 0;  ///< What was wanted, or a tenth of the free space if that is less.

  /// Throws `Error`.
  static Scratch in(const std::filesystem::path& folder, std::int64_t wanted_bytes);
};

/// Bytes that no file system can compress.
std::string noise(std::int64_t bytes);

double free_bytes(const std::filesystem::path& folder);

struct CheckpointWrite {
  std::int64_t bytes = 0;
  double seconds = 0;
  double sync_seconds = 0;  ///< The part after the last write returned.
};

/// As torch.save and an fsync. Throws `Error`.
CheckpointWrite time_checkpoint(const std::filesystem::path& folder, std::int64_t wanted_bytes);

}  // namespace stoker::storage
