#pragma once

#include <optional>

#include "analysis/run.h"
#include "diagnose/finding.h"

namespace stoker::diagnose {

// A smaller loss is not what a run should be described by.
inline constexpr double kNotableShare = 0.15;

struct Verdict {
  Sentence text;
  std::optional<Sentence> next;
  double lost_share = 0;                      ///< Of the loss that it names.
  std::vector<std::string_view> answered_by;  ///< Findings that say more about that loss.
};

/// What the ledgers alone say about a run.
Verdict verdict_from_ledgers(const analysis::AnalysedRun& run);

}  // namespace stoker::diagnose
