#pragma once

#include "analysis/gpu/blind_spots.h"
#include "analysis/gpu/idle_causes.h"
#include "analysis/gpu/ledger.h"
#include "base/interval_set.h"
#include "base/timeline.h"
#include "model/rank.h"

namespace stoker::analysis {

/// What one GPU was doing at each instant from its first activity to its last.
struct GpuTimeline {
  GpuTimeline(const Rank& rank, const Gpu& device, const BlindSpots& blind_spots,
              IdleCauses& causes);

  /// Over the part of `window` that lies in `span`.
  [[nodiscard]] GpuLedger ledger(Interval window) const;

  const Gpu* gpu;
  Interval span;
  IntervalSet collectives;  ///< Whether or not other kernels overlap them.

  // These five cover `span`, and no two overlap.
  IntervalSet compute;
  IntervalSet communication;
  IntervalSet memory;
  IntervalSet unobserved;
  Timeline<IdleCause> idle;
};

}  // namespace stoker::analysis
