#pragma once

#include <optional>
#include <vector>

#include "analysis/run.h"
#include "diagnose/finding.h"

namespace stoker::diagnose {

struct Diagnosis {
  Sentence verdict;               ///< The run in one sentence.
  std::optional<Sentence> next;   ///< What to do about the verdict, where no finding says so.
  std::vector<Finding> findings;  ///< Most time lost first.
};

Diagnosis diagnose(const analysis::AnalysedRun& run);

}  // namespace stoker::diagnose
