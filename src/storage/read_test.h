#pragma once

// Reads a data set's own files as a loader would.

#include <cstdint>
#include <optional>
#include <vector>

#include "base/time.h"
#include "storage/listing.h"

namespace stoker::storage {

struct Pattern {
  bool of_shards = false;  ///< Else each file is read whole, as one sample.
  bool shuffled = true;    ///< Files or, of shards, records.
  std::int64_t block_bytes = 0;
};

/// By the files' sizes, where the user has not chosen.
Pattern pattern_for(const Listing& listing, std::optional<bool> shuffled,
                    std::optional<std::int64_t> block_bytes);

struct Reading {
  int readers = 0;
  double bytes_per_second = 0;
  double files_per_second = 0;
  std::optional<double> cached_fraction;  ///< Of what it read, before it began.
  // Of a file from opening to closing or, in shards, of one block.
  Duration median{};
  Duration p95{};
  Duration p99{};
};

class ReadTest {
 public:
  /// Throws `Error` if no file can be read.
  ReadTest(const Listing& listing, Pattern pattern);

  /// Both read for about `time`. A data set that is over sooner is read again.
  Reading cold(int readers, Duration time);
  /// Of what the last cold reading left in the cache.
  Reading warm(int readers, Duration time);

  [[nodiscard]] double mean_file_bytes() const;
  [[nodiscard]] std::size_t unreadable() const { return unreadable_; }

 private:
  struct Pass;
  void read_pieces(Pass& pass, int readers, Duration time, std::uint64_t pieces);
  void read_as_one(Pass& pass, std::uint64_t pieces, std::int64_t deadline_ns);
  [[nodiscard]] std::vector<const Entry*> files_read() const;
  [[nodiscard]] std::pair<std::size_t, std::int64_t> place_of(std::uint64_t turn) const;

  const Listing* listing_;
  Pattern pattern_;
  std::vector<const Entry*> files_;
  std::int64_t piece_bytes_;                  // What one reader takes at a time.
  std::vector<std::uint64_t> pieces_before_;  // Each file, and the end.
  std::uint64_t stride_ = 1;
  std::uint64_t pieces_read_;
  std::uint64_t pieces_whole_ = 0;
  std::size_t unreadable_ = 0;
};

}  // namespace stoker::storage
