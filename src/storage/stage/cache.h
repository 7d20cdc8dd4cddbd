#pragma once

// A folder of staged data sets that keeps within a size.

#include <filesystem>
#include <string>
#include <vector>

#include "base/file_descriptor.h"

namespace stoker::storage {

class Cache {
 public:
  /// Waits until no other staging changes it. Throws `Error`.
  explicit Cache(std::filesystem::path folder);

  /// The name under which this source is kept: its own, unless that is taken.
  [[nodiscard]] std::string name_for(const std::filesystem::path& source) const;
  [[nodiscard]] std::filesystem::path journal_of(const std::string& name) const;

  /// Drops the least recently used other data sets until `bytes` fit beside the rest, and returns
  /// their names. If that cannot be done it drops none, and throws `Error`.
  [[nodiscard]] std::vector<std::string> make_room(const std::string& name, double bytes,
                                                   double capacity) const;

 private:
  std::filesystem::path folder_;
  FileDescriptor lock_;
};

}  // namespace stoker::storage
