#pragma once

#include <vector>

#include "analysis/analysed_rank.h"

namespace stoker::analysis {

/// See `Cost`.
struct Charge {
  Duration wait{};
  Duration lost{};

  Charge& operator+=(const Charge& other) {
    wait += other.wait;
    lost += other.lost;
    return *this;
  }
};

struct Charges {
  std::vector<Charge> of_phases;  ///< For each of `Rank::phases()` but forward and backward.
  IntervalSet covered;            ///< The host's time that they are of.
  bool on_gpu = false;
};

/// What each phase within `parts` cost. Outside the windows in which a GPU was traced, a wait is
/// taken to cost it the same share as the like waits inside them did.
Charges charge_phases(const AnalysedRank& analysed, const IntervalSet& parts);

}  // namespace stoker::analysis
