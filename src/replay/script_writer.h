#pragma once

#include <string>
#include <variant>

#include "analysis/analysed_rank.h"
#include "replay/script.h"

namespace stoker::replay {

/// The rank's script, or why it cannot have one.
std::variant<Script, std::string> write_script(const analysis::AnalysedRank& analysed,
                                               const analysis::RankSummary& summary);

}  // namespace stoker::replay
