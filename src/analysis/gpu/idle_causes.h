#pragma once

#include <optional>
#include <vector>

#include "analysis/gpu/call_names.h"
#include "analysis/gpu/ledger.h"
#include "analysis/host_timeline.h"
#include "base/timeline.h"
#include "model/rank.h"

namespace stoker::analysis {

/// Charges each idle gap to what held up the work that ended it: it follows that work to its
/// launch, and splits the gap by what the launching thread was doing.
class IdleCauses {
 public:
  IdleCauses(const Rank& rank, const HostTimeline& host);

  /// `idle` must lie between operations of `gpu`.
  Timeline<IdleCause> explain(const Gpu& gpu, const IntervalSet& idle);
  /// What a gap would be charged to at each instant, if this thread's launch ended it. No label is
  /// other code.
  const Timeline<IdleCause>& doings_of(std::size_t thread);

 private:
  using Parts = std::vector<Timeline<IdleCause>::Segment>;

  void explain_gap(Interval gap, const GpuOp& before, const GpuOp& next, Parts& parts);
  bool follows_stream_wait(CallRef launch);
  Timeline<IdleCause> gpu_related_work(const Thread& thread);

  const Rank* rank_;
  const HostTimeline* host_;
  ByName<CallKind> kind_of_;
  std::vector<std::optional<Timeline<IdleCause>>> doings_;
};

}  // namespace stoker::analysis
