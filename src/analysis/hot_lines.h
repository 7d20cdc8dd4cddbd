#pragma once

// What the samples of Python's stacks, and the lines of blocking calls, say of the user's code.

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/analysed_rank.h"
#include "analysis/user_code.h"

namespace stoker::analysis {

struct LineCost {
  Site site;
  Duration time{};
  std::size_t count = 0;  ///< Of samples, or of calls.
};

/// The samples that share a stack of the user's.
struct SampledStack {
  PhaseKind phase = PhaseKind::kOther;
  std::optional<std::uint32_t> loader;  ///< Whose batch it waits for or makes.
  bool in_worker = false;
  bool follows_forward = false;  ///< Where the loss is computed.
  UserStack stack;
  /// An estimate: the samples' share of their phase's measured time, or in workers their weights.
  Duration time{};
  std::size_t count = 0;
};

/// Of the training thread and the workers, within `parts` of the host's time.
std::vector<SampledStack> sampled_stacks(const AnalysedRank& analysed, const IntervalSet& parts);

struct BlockingLine {
  std::string call;
  LineCost cost;
};

/// Costliest first.
std::vector<BlockingLine> blocking_lines(const AnalysedRank& analysed, const IntervalSet& parts);

/// What one line of the loop costs outside every phase, with all that it calls.
struct Culprit {
  LineCost loop_line;
  std::optional<LineCost> callee;  ///< The user's function that it calls, at its costliest line.
  std::vector<LineCost> lines;     ///< The innermost lines, costliest first.
};

struct HotLines {
  Duration own_code{};            ///< Other time in the user's code and its libraries.
  Duration other{};               ///< All other time that has samples.
  std::vector<Culprit> culprits;  ///< Of `own_code`; the costliest few.
  std::vector<BlockingLine> blocking;
  /// By loader: the costliest lines in making its batches, and all the time sampled in making them.
  std::map<std::uint32_t, std::vector<LineCost>> loading;
  std::map<std::uint32_t, Duration> making;
};

HotLines find_hot_lines(const AnalysedRank& analysed, const IntervalSet& parts);

}  // namespace stoker::analysis
