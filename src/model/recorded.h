#pragma once

// What only a recording has.

#include <cstddef>
#include <cstdint>
#include <map>

#include "base/string_table.h"
#include "model/phase.h"

namespace stoker {

/// A time in which the GPU was traced.
struct DetailWindow {
  Interval time;
  /// False if it was opened for an epoch's start or a checkpoint, and so is no fair sample.
  bool typical = true;
  bool requested = false;  ///< By the job itself.
};

/// Steps of a long run, of which only sums were kept.
struct Stretch {
  Interval time;
  std::int64_t samples = 0;
  EnumMap<PhaseKind, Duration> spent;  ///< Adds up to the length of `time`.
  Duration fetch_cpu{};
  std::size_t batches = 0;
  std::map<Duration, std::size_t> steps;  ///< How many, by their length to within 0.6%.

  [[nodiscard]] std::size_t step_count() const {
    std::size_t count = 0;
    for (const auto& entry : steps) count += entry.second;
    return count;
  }
};

/// A piece of `torch.compile`'s work.
struct Compilation {
  Interval time;
  SiteId site = 0;
  bool again = false;  ///< Of code that had been compiled before.
};

/// What the graph of the job's first backward held. All zero if that is not known.
struct Census {
  double operators = 0;
  double convolutions = 0;  ///< These two are among the operators.
  double recurrent_layers = 0;
  double flops = 0;  ///< Of forward's matrix products and convolutions.
  double activation_bytes = 0;
  double parameter_bytes = 0;  ///< Of those that are trained.
};

/// A call of `stoker.step`.
struct DeclaredStep {
  Instant end;
  std::int64_t samples = 0;  ///< Zero if not given.
};

/// Index into `Rank::frames`. Zero is none.
using FrameId = std::uint32_t;

/// A line of Python, with all that called it.
struct Frame {
  FrameId caller = 0;  ///< Always a lower number.
  NameId file = 0;
  NameId function = 0;
  int line = 0;
};

struct StackSample {
  Instant at;
  Duration weight{};
  FrameId frame = 0;
};

}  // namespace stoker
