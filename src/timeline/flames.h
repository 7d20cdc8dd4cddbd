#pragma once

#include <string>
#include <vector>

#include "analysis/analysed_rank.h"

namespace stoker::timeline {

/// One line of Python under one chain of callers.
struct FlameNode {
  std::size_t parent = 0;  ///< An earlier node; a root names itself.
  std::string name;
  std::string file;
  Duration time{};  ///< With all that it calls.
  bool is_users = false;
};

/// A tree for the training thread's steady steps, and one for each loader's workers: from samples
/// of their stacks or, in a trace, from its Python functions. Slivers are left out.
std::vector<FlameNode> flames_of(const analysis::AnalysedRank& analysed);

/// "Workers of ImageFolder".
std::string workers_title(const Rank& rank, std::uint32_t loader);

}  // namespace stoker::timeline
