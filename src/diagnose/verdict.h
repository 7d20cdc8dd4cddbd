#pragma once

#include <optional>

#include "analysis/run.h"
#include "diagnose/finding.h"

namespace stoker::diagnose {

struct Verdict {
  Sentence text;
  std::optional<Sentence> next;
  double lost_share = 0;  ///< Of the largest loss that no rule covers.
  bool about_other_code = false;
};

/// What the ledgers alone say about a run.
Verdict verdict_from_ledgers(const analysis::AnalysedRun& run);

}  // namespace stoker::diagnose
