#pragma once

#include <cstddef>
#include <cstdint>

namespace stoker::fence {

/// What each process of a job holds, in a file. A process keeps a lock on its entry, so that of a
/// dead one counts for nothing. Without a file, it knows only this process. For one thread at a
/// time.
class Ledger {
 public:
  void open(const char* path);

  /// Sets what this process holds, unless the job would then hold more than `limit`.
  [[nodiscard]] bool try_set(std::uint64_t bytes, std::uint64_t limit) const;
  void set(std::uint64_t bytes) const;
  [[nodiscard]] std::uint64_t of_others() const;

 private:
  int fd_ = -1;
  std::size_t entry_ = 0;
};

}  // namespace stoker::fence
