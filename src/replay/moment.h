#pragma once

#include <cstdint>
#include <vector>

#include "replay/script.h"

namespace stoker::replay {

/// An instant of a replay, which knows what it waited for last.
struct Moment {
  Nanos at = 0;
  std::uint32_t cause = 0;
};

constexpr Moment later(Moment a, Moment b) { return b.at > a.at ? b : a; }

/// The chain of work that sets the pace: speeding up anything else gains nothing.
struct CriticalPath {
  Times time;                  ///< In a mean step.
  std::vector<Nanos> by_rank;  ///< In the scene's order.
};

/// Remembers what led to each moment, if asked to.
class Trail {
 public:
  explicit Trail(bool kept) : kept_(kept), links_(1) {}

  Moment after(Moment from, Nanos length, Activity activity, std::size_t rank) {
    return {from.at + length, kept_ && length != 0 ? link(from, activity, rank) : from.cause};
  }

  /// Adds up the chain that ends at `end`, back to `since`.
  [[nodiscard]] CriticalPath path(Moment end, Nanos since, std::size_t ranks, double steps) const {
    CriticalPath path{.by_rank = std::vector<Nanos>(ranks)};
    for (; end.cause != 0 && end.at > since; end = links_[end.cause].from) {
      const Link& link = links_[end.cause];
      const Nanos length = (end.at - std::max(link.from.at, since)) / steps;
      path.time[link.activity] += length;
      path.by_rank[link.rank] += length;
    }
    return path;
  }

 private:
  struct Link {
    Moment from;
    Activity activity = Activity::kUnexplained;
    std::uint16_t rank = 0;
  };

  // Apart, so that `after` is small enough to inline: most plays keep no trail.
  [[gnu::noinline]] std::uint32_t link(Moment from, Activity activity, std::size_t rank) {
    links_.push_back({from, activity, static_cast<std::uint16_t>(rank)});
    return static_cast<std::uint32_t>(links_.size() - 1);
  }

  bool kept_;
  std::vector<Link> links_;
};

}  // namespace stoker::replay
