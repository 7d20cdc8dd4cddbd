#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace stoker::recorder {

/// A bounded queue for many producers and one consumer. Pushing takes no lock and never waits.
template <typename Event>
class EventQueue {
 public:
  explicit EventQueue(std::size_t capacity) : slots_(capacity) {}

  /// False if the queue is full.
  bool push(const Event& event) {
    std::uint64_t ticket = pushed_.load(std::memory_order_relaxed);
    while (true) {
      // Signed, because a stale ticket can be behind the consumer.
      const auto waiting =
          static_cast<std::int64_t>(ticket - popped_.load(std::memory_order_acquire));
      if (waiting >= std::ssize(slots_)) return false;
      if (pushed_.compare_exchange_weak(ticket, ticket + 1, std::memory_order_relaxed)) break;
    }
    Slot& slot = slots_[ticket % slots_.size()];
    slot.event = event;
    slot.filled_up_to.store(ticket + 1, std::memory_order_release);
    return true;
  }

  /// How many events it has ever taken.
  [[nodiscard]] std::uint64_t taken() const { return pushed_.load(std::memory_order_relaxed); }

  std::optional<Event> pop() {
    const std::uint64_t ticket = popped_.load(std::memory_order_relaxed);
    const Slot& slot = slots_[ticket % slots_.size()];
    if (slot.filled_up_to.load(std::memory_order_acquire) != ticket + 1) return std::nullopt;
    Event event = slot.event;
    popped_.store(ticket + 1, std::memory_order_release);
    return event;
  }

 private:
  struct Slot {
    std::atomic<std::uint64_t> filled_up_to{0};
    Event event;
  };

  std::vector<Slot> slots_;
  std::atomic<std::uint64_t> pushed_{0};
  std::atomic<std::uint64_t> popped_{0};
};

}  // namespace stoker::recorder
