#pragma once

// What to do about a loader that the loop waits for.

#include <optional>
#include <vector>

#include "diagnose/rules.h"

namespace stoker::diagnose {

/// The wait that any change to the loader could win back.
Duration curable(const analysis::LoaderStalls& stalls);
Duration lost_to_loaders(const RankSummary& rank);
bool too_quick_for_workers(const analysis::LoaderStalls& stalls);

/// The share of a core that loading uses: the training thread's, or each worker's.
std::optional<double> cpu_share(const RankSummary& rank, const analysis::LoaderStalls& stalls);

/// In making a batch. None if there are too few samples to go by.
std::vector<analysis::LineCost> slowest_lines(const RankSummary& rank,
                                              const analysis::LoaderStalls& stalls);

/// Fills in the finding's fix and changes or, where the usual fix is barred, what is said instead.
void advise_on_loader(const ReplayedRun& run, const RankSummary& rank,
                      const analysis::LoaderStalls& stalls, Finding& finding);

}  // namespace stoker::diagnose
