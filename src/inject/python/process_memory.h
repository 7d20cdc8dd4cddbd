#pragma once

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace stoker::recorder {

using Address = std::uintptr_t;

/// Reads the memory of this process or of a child while it runs. The kernel does the copying, so an
/// address that has gone is a failed read and never a crash.
class ProcessMemory {
 public:
  explicit ProcessMemory(pid_t pid) : pid_(pid) {}

  /// Small reads share one copy of their page, until this is called.
  void refresh() { used_ = 0; }

  bool read(Address from, void* to, std::size_t size);

  template <typename Value>
  std::optional<Value> get(Address from) {
    Value value{};
    return read(from, &value, sizeof value) ? std::optional{value} : std::nullopt;
  }

 private:
  static constexpr std::size_t kPageBytes = 4096;
  struct Page {
    Address start = 0;
    std::array<char, kPageBytes> bytes;
  };

  bool copy(Address from, void* to, std::size_t size) const;

  pid_t pid_;
  std::array<Page, 4> pages_;
  std::size_t used_ = 0;
};

}  // namespace stoker::recorder
