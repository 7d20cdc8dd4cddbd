#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "storage/buffer.h"
#include "storage/stage/journal.h"
#include "storage/writing.h"

namespace stoker::storage {

/// Whether it has the name that a copy has until it is whole.
bool is_part(const Entry& entry);

/// Copies single files, from any number of threads, each with a buffer of its own.
class Copier {
 public:
  Copier(const Listing& source, int destination, Journal& journal, Pacer& pacer,
         std::int64_t block_bytes)
      : source_(&source),
        destination_(destination),
        journal_(&journal),
        pacer_(&pacer),
        block_bytes_(block_bytes) {}

  /// Zero, or an errno: EINTR if stopped, ETXTBSY if the source keeps changing, and EEXIST if its
  /// name is taken and it may not `replace` that.
  int copy(Entry file, bool replace, Buffer& buffer);
  /// Byte for byte, with the copy read from its disk.
  bool is_same(const Entry& file, Buffer& buffer);
  /// Returns once all copies are on the disk. Zero, or an errno.
  int flush();

  [[nodiscard]] std::int64_t bytes_moved() const { return moved_; }
  [[nodiscard]] std::int64_t bytes_resumed() const { return resumed_; }

 private:
  int copy_once(const Entry& file, int from, bool replace, Buffer& buffer);
  int copy_whole(const Entry& file, int from, int to, Buffer& buffer);
  int copy_in_blocks(const Entry& file, int from, int to, Buffer& buffer);
  void note_unflushed(const Entry& file);

  const Listing* source_;
  int destination_;
  Journal* journal_;
  Pacer* pacer_;
  std::int64_t block_bytes_;
  std::atomic<std::int64_t> moved_{0};
  std::atomic<std::int64_t> resumed_{0};
  std::atomic<int> flush_error_{0};
  std::mutex mutex_;  // Guards the next two.
  std::vector<std::string> unflushed_;
  std::int64_t unflushed_bytes_ = 0;
};

}  // namespace stoker::storage
