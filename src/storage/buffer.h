#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace stoker::storage {

/// Memory that begins at a page, since the kernel copies much faster to and from such.
class Buffer {
 public:
  /// What it held is lost if it has to grow.
  char* room_for(std::int64_t bytes) {
    constexpr std::size_t kPage = 4096;
    const auto wanted = static_cast<std::size_t>(bytes);
    if (memory_.size() < wanted + kPage) memory_.resize(wanted + kPage);
    void* start = memory_.data();
    std::size_t room = memory_.size();
    return static_cast<char*>(std::align(kPage, wanted, start, room));
  }

 private:
  std::vector<char> memory_;
};

}  // namespace stoker::storage
