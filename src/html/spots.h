#pragma once

#include <optional>
#include <string_view>

#include "analysis/analysed_rank.h"

namespace stoker::html {

/// Where on a rank's timeline a finding is at its worst.
struct Spot {
  Interval time;
  std::string_view band;  ///< The kind of band that has the event.
  Duration cost{};        ///< What made it the worst, to choose among ranks.
};

/// In the steady steps. Nothing if the rank has neither such an event nor any step.
std::optional<Spot> worst_instance(std::string_view finding,
                                   const analysis::AnalysedRank& analysed);

}  // namespace stoker::html
