#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "analysis/analysed_rank.h"
#include "analysis/gpu/call_names.h"

namespace stoker::replay {

/// An operation as it enters its stream, or a call that may wait for one.
struct GpuEvent {
  Instant at;
  const Gpu* gpu = nullptr;
  const GpuOp* op = nullptr;    ///< None for a call alone.
  const Slice* call = nullptr;  ///< None for an operation whose launch is not in the input.
  std::size_t thread = 0;
  std::uint16_t stream = 0;
  /// It was queued before the part began, and is there only to be waited for.
  bool earlier = false;
};

struct GpuEvents {
  std::vector<std::vector<GpuEvent>> of_parts;                    ///< Each in order.
  std::map<std::pair<int, std::int32_t>, std::uint16_t> streams;  ///< By GPU and the input's id.
};

/// Looking for what an operation waited for takes a search of each.
inline constexpr std::size_t kMostStreams = 256;

/// Those that were issued within `parts`. Nothing if they use more than `kMostStreams`.
std::optional<GpuEvents> gather_gpu_events(const analysis::AnalysedRank& analysed,
                                           const IntervalSet& parts);

}  // namespace stoker::replay
