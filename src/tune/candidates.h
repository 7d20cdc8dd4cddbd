#pragma once

// From a diagnosis to changes that are worth a trial.

#include <optional>
#include <string>
#include <vector>

#include "changes/recipe.h"
#include "diagnose/diagnosis.h"
#include "tune/evidence.h"

namespace stoker::tune {

struct Candidate {
  changes::Settings settings;
  std::string_view finding;         ///< Empty for one that is tried on chance.
  std::optional<double> predicted;  ///< Only where the settings are the finding's own fix.
  std::string obstacle;             ///< Why it cannot be run.
};

struct Circumstances {
  changes::Settings kept;
  double shared_memory_bytes = 0;  ///< Free in /dev/shm, through which workers hand batches over.
};

/// Of all levels, the most promising first. None repeats what is kept.
std::vector<Candidate> candidates_for(const replay::ReplayedRun& run,
                                      const diagnose::Diagnosis& diagnosis,
                                      const Evidence& evidence, const Circumstances& circumstances);

}  // namespace stoker::tune
