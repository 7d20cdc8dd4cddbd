#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/analysed_rank.h"

namespace stoker::timeline {

struct Event {
  std::string_view kind;
  std::string_view name;
  Interval time;  ///< In Unix time, where the input knows it.
  bool timed = true;
  std::uint32_t correlation = 0;
  const GpuDetail* detail = nullptr;
  const GpuOp* work = nullptr;
  std::string_view inputs;  ///< An operator's `OperatorInputs`.
};

/// A thread's events of one kind, a stream's, or the like, in `outer_first` order.
struct Track {
  std::string name;
  const Thread* thread = nullptr;
  std::optional<int> gpu;
  std::optional<int> stream;
  std::vector<Event> events;
};

/// Gives all that is wanted of a rank, one track at a time: steps, phases, each thread's events,
/// each GPU's streams and idle gaps, and synchronisation.
void for_each_track(const analysis::AnalysedRank& analysed,
                    const std::function<void(const Track&)>& take);

/// "128,1,1", or nothing if the input does not say.
std::optional<std::string> spell_dimensions(const std::array<std::uint32_t, 3>& sizes);

}  // namespace stoker::timeline
