#pragma once

#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <optional>
#include <thread>

#include "storage/listing.h"

namespace stoker::storage {

/// Keeps a folder's files out of the cache, so that a job reads them as if they were too many for
/// it.
class ColdKeeper {
 public:
  /// Empties the cache of them. It leaves no thread running. Throws `Error` if there are no files.
  explicit ColdKeeper(const std::filesystem::path& folder);
  ColdKeeper(const ColdKeeper&) = delete;
  ColdKeeper& operator=(const ColdKeeper&) = delete;
  ColdKeeper(ColdKeeper&&) = delete;
  ColdKeeper& operator=(ColdKeeper&&) = delete;
  ~ColdKeeper() { stop(); }

  /// Goes on emptying it, from a thread that takes about a tenth of a core at most.
  void start();
  void stop();

  /// The largest part that was still cached just after being dropped. Not while it runs.
  [[nodiscard]] std::optional<double> most_kept() const { return most_kept_; }

  [[nodiscard]] std::int64_t bytes() const { return listing_.bytes; }

 private:
  void keep();

  Listing listing_;
  std::optional<double> most_kept_;
  std::mutex mutex_;  // Guards the next.
  bool stopping_ = false;
  std::condition_variable woken_;
  std::thread thread_;
};

}  // namespace stoker::storage
