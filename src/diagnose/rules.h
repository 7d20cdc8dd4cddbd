#pragma once

// Each rule is a pure function with a file in rules/, a test and a section of docs/findings.md.

#include <functional>
#include <optional>

#include "analysis/run.h"
#include "diagnose/finding.h"

namespace stoker::diagnose {

using analysis::AnalysedRun;
using analysis::RankSummary;

std::optional<Finding> data_wait(const AnalysedRun& run);
std::optional<Finding> worker_restart(const AnalysedRun& run);
std::optional<Finding> checkpoint(const AnalysedRun& run);
std::optional<Finding> gc_pause(const AnalysedRun& run);
std::optional<Finding> host_work(const AnalysedRun& run);

/// The fix for a loop that begins a new pass over its loader in every step.
inline constexpr std::string_view kKeepTheIterator =
    "iter(loader) is called for every batch, and starts the loader anew. Keep one: batches = "
    "iter(loader) before the loop, and next(batches) in it.";

/// A smaller loss is hard to tell from the noise between two runs.
inline constexpr double kMinLostShare = 0.05;

/// The ranks that lose enough time to one cause.
struct Affected {
  const RankSummary* worst;
  Finding finding;  ///< With `ranks`, `lost` and `lost_share` filled in.
};

std::optional<Affected> affected_ranks(const AnalysedRun& run,
                                       const std::function<Duration(const RankSummary&)>& lost);

/// "Training {doing} 33% of the time.", or the GPU's idle time if that is what was measured.
Sentence verdict_of(const AnalysedRun& run, const Affected& affected, const std::string& doing);

/// "12 ms of each 30 ms step (40%, 119 steps)", or the same for a run without steps.
Sentence cost_per_step(const Affected& affected);

}  // namespace stoker::diagnose
