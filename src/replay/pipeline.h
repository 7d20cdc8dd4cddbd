#pragma once

#include <cstddef>
#include <vector>

#include "replay/moment.h"

namespace stoker::replay {

/// A DataLoader's workers. Batches are dealt to them in turn and delivered in order, and taking one
/// orders the next, so that each worker is at most `prefetch` ahead.
class Pipeline {
 public:
  Pipeline(int workers, int prefetch)
      : free_(static_cast<std::size_t>(workers)),
        ordered_(free_.size() * static_cast<std::size_t>(prefetch)) {}

  [[nodiscard]] bool has_workers() const { return !free_.empty(); }
  [[nodiscard]] std::size_t workers() const { return free_.size(); }
  /// Whether the next batch is its worker's first since a new pass began.
  [[nodiscard]] bool in_first_round() const { return passed_ && next_ < free_.size(); }

  void begin_pass(Moment now) {
    std::ranges::fill(free_, now);
    std::ranges::fill(ordered_, now);
    next_ = 0;
    passed_ = true;
  }
  /// When a worker began on the next batch.
  [[nodiscard]] Moment next_begun() const {
    return later(free_[next_ % free_.size()], ordered_[next_ % ordered_.size()]);
  }
  void deliver(Moment made, Moment taken) {
    free_[next_ % free_.size()] = made;
    ordered_[next_++ % ordered_.size()] = taken;
  }

 private:
  std::vector<Moment> free_;
  std::vector<Moment> ordered_;
  std::size_t next_ = 0;
  bool passed_ = false;
};

}  // namespace stoker::replay
