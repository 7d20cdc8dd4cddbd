#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "storage/listing.h"

namespace stoker::storage {

/// The same in every version: FNV-1a, of 64 bits.
std::uint64_t stable_hash(std::string_view text);

/// Whether a copy has its original's time, as far as its file system keeps that.
bool is_copy_time(std::int64_t copy_ns, std::int64_t original_ns);

/// What staging has written from one source to one destination, so that it replaces and deletes
/// nothing else. A file is known by its path, size and time. docs/storage.md has the format.
class Journal {
 public:
  /// If the file cannot be written, it knows only what this process adds.
  Journal(const std::filesystem::path& file, const std::string& source);

  /// Of a journal that may belong to anyone. Empty if it is none.
  static std::string source_of(const std::filesystem::path& file);

  /// Before the files get their names. For any thread.
  void add(const std::vector<const Entry*>& entries) const;
  [[nodiscard]] bool has(const Entry& entry) const;

  [[nodiscard]] int fd() const { return file_.get(); }

 private:
  FileDescriptor file_;
  std::vector<std::uint64_t> marks_;  // Of earlier runs, sorted.
};

}  // namespace stoker::storage
