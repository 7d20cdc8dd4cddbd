#pragma once

#include <optional>
#include <vector>

#include "model/rank.h"
#include "replay/script.h"

namespace stoker::replay {

/// Finds the code behind moments of the host: its line and its operator.
class OriginFinder {
 public:
  struct Moment {
    std::size_t thread;
    Interval time;
    const Slice* call;         ///< None for the loop's own code,
    std::optional<Hold> hold;  ///< and then no hold either.
    bool in_model = false;     ///< Then a range around it names only the phase.
  };

  void add(Moment moment) { moments_.push_back(moment); }
  Origins finish(const Rank& rank, double steps) &&;

 private:
  std::vector<Moment> moments_;
};

}  // namespace stoker::replay
