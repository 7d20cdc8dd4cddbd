#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/analysed_rank.h"

namespace stoker::timeline {

/// A piece of the chain of work that set a rank's pace.
struct PathPart {
  Interval time;
  std::string_view tone;  ///< A phase of the host, "compute", "memory" or "sync".
  int stream = -1;        ///< Negative on the host.
};

/// Walks back from the rank's last event, always to what was waited for last: from GPU work to the
/// work before it or to its launch, and from the host to the GPU at a call that blocked. In order
/// of time; empty without a GPU, where the path is the training thread.
std::vector<PathPart> critical_path(const analysis::AnalysedRank& analysed);

/// "compute", "communication" or "memory".
std::string_view tone_of_work(GpuOpKind kind, bool is_collective);

}  // namespace stoker::timeline
