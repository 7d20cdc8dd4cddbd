#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

namespace stoker::recorder {

/// The buffers that CUPTI fills. They are zeroed when they come back, so that the job's threads do
/// not have to do it.
class BufferPool {
 public:
  /// CUPTI holds a buffer back until all of its work has run, so a larger one risks more to a kill.
  static constexpr std::size_t kBytes = std::size_t{1} << 20U;

  std::uint8_t* lend() {
    const std::scoped_lock lock{mutex_};
    if (spare_.empty()) spare_.emplace_back(kBytes);
    lent_.push_back(std::move(spare_.back()));
    spare_.pop_back();
    return lent_.back().data();
  }

  /// Empty if it is another profiler's.
  std::vector<std::uint8_t> take_back(const std::uint8_t* bytes) {
    const std::scoped_lock lock{mutex_};
    const auto lent = std::ranges::find(lent_, bytes, [](const Buffer& b) { return b.data(); });
    if (lent == lent_.end()) return {};
    Buffer buffer = std::move(*lent);
    lent_.erase(lent);
    return buffer;
  }

  void keep(std::vector<std::uint8_t> buffer) {
    std::ranges::fill(buffer, 0);
    const std::scoped_lock lock{mutex_};
    if (spare_.size() < kMostSpare) spare_.push_back(std::move(buffer));
  }

  bool any_lent() {
    const std::scoped_lock lock{mutex_};
    return !lent_.empty();
  }

 private:
  using Buffer = std::vector<std::uint8_t>;
  static constexpr std::size_t kMostSpare = 8;

  std::mutex mutex_;
  std::vector<Buffer> lent_;
  std::vector<Buffer> spare_;
};

}  // namespace stoker::recorder
