#pragma once

#include <cuda.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <set>

#include "fence/ledger.h"

namespace stoker::fence {

/// This process's GPU memory, against its job's limit. Safe to call from any thread.
class Budget {
 public:
  enum class Kind : std::uint8_t { kPointer, kPooled, kArray, kHandle };

  static Budget& get();

  /// Calls `allocate` if there is room. It has to leave what it got in `key`.
  template <typename Key, typename Allocate>
  CUresult admit(Kind kind, std::uint64_t bytes, Key* key, const Allocate& allocate) {
    if (!reserve(bytes, kind)) return CUDA_ERROR_OUT_OF_MEMORY;
    const CUresult result = allocate();
    // NOLINTNEXTLINE(*-cstyle-cast, *-casting): a key is a number or a pointer.
    settle(kind, bytes, result == CUDA_SUCCESS && key != nullptr ? (std::uint64_t)*key : 0);
    return result;
  }

  /// Call it before the driver frees, which may then give the key to another thread.
  void release(Kind kind, std::uint64_t key);

  // Memory from cuMemCreate lives until it is released and unmapped everywhere.
  void retain(std::uint64_t handle);
  void map(std::uint64_t address, std::uint64_t handle);
  void unmap(std::uint64_t address, std::uint64_t size);

  /// For a context that was reset.
  void forget_all();
  void clamp(std::size_t* free, std::size_t* total);

 private:
  struct Block {
    std::uint64_t bytes = 0;
    int references = 1;
    bool is_pooled = false;
  };

  bool reserve(std::uint64_t bytes, Kind kind);
  void settle(Kind kind, std::uint64_t bytes, std::uint64_t key);
  void drop(Kind kind, std::uint64_t key);
  std::uint64_t limit();
  [[nodiscard]] std::uint64_t held(std::uint64_t more_pooled = 0) const;

  std::mutex mutex_;  // Guards all the rest.
  int pid_ = 0;
  std::uint64_t limit_ = 0;
  Ledger ledger_;
  std::map<std::pair<Kind, std::uint64_t>, Block> blocks_;
  std::map<std::uint64_t, std::uint64_t> mappings_;  // The handle at each address.
  std::set<CUmemoryPool> pools_;
  std::uint64_t plain_ = 0;
  std::uint64_t pooled_ = 0;
  bool has_warned_ = false;
};

}  // namespace stoker::fence
