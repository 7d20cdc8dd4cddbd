#pragma once

// A folder of staged data sets that keeps within a size.

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "storage/listing.h"

namespace stoker::storage {

/// Locks the file, and calls `waiting` once if it has to wait. Throws `Error` after Ctrl-C.
void wait_for_lock(int fd, const std::function<void()>& waiting);

class Cache {
 public:
  /// Waits until no other staging changes it. Throws `Error`.
  Cache(std::filesystem::path folder, const std::function<void()>& waiting);

  /// The name under which this source is kept: its own, unless that is taken.
  [[nodiscard]] std::string name_for(const std::filesystem::path& source) const;
  [[nodiscard]] std::filesystem::path journal_of(const std::string& name) const;

  /// Drops the least recently used other data sets until `bytes` fit beside the rest, and returns
  /// their names. It spares those that links in `source` lead into. If that cannot be done it drops
  /// none, and throws `Error`.
  [[nodiscard]] std::vector<std::string> make_room(const std::string& name, double bytes,
                                                   double capacity, const Listing& source) const;

 private:
  std::filesystem::path folder_;
  FileDescriptor lock_;
};

}  // namespace stoker::storage
