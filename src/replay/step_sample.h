#pragma once

#include <cstddef>
#include <vector>

#include "analysis/analysed_rank.h"

namespace stoker::replay {

/// The steps that a script is made of.
struct StepSample {
  struct Chosen {
    std::size_t number;
    Interval time;  ///< Up to the next step's start, if that follows it.
  };

  std::vector<Chosen> steps;
  IntervalSet parts;
  bool whole = true;   ///< They are all of the steady steps.
  Duration between{};  ///< The time between steps that `steps` were lengthened by.
};

/// All the steady steps that show the GPU fairly or, of very many, runs of them spread over the
/// input. They are chosen by number, so that ranks have some in common. An input without steps
/// gives the time in which it launched work as one.
StepSample sample_steps(const analysis::AnalysedRank& analysed);

}  // namespace stoker::replay
