#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/analysed_rank.h"
#include "model/phase.h"

namespace stoker::analysis {

/// What holding up the training thread cost.
struct Cost {
  std::size_t count = 0;
  Duration wait{};  ///< The training thread's time.
  /// Where the GPU is seen, its idle time on this account: waiting that it hides costs nothing.
  /// Otherwise all of `wait`.
  Duration lost{};

  Cost& operator+=(const Cost& other) {
    count += other.count;
    wait += other.wait;
    lost += other.lost;
    return *this;
  }
};

struct LoaderStalls {
  std::uint32_t id = 0;
  Loader loader;
  std::optional<Site> site;  ///< Where it was made or, if that is not known, where it is read.
  std::vector<Site> code;    ///< The user's functions that make its batches.
  Cost batches;              ///< Of training, without what `restarts` holds.
  Cost handovers;            ///< The part of `batches` that only received what workers had ready.
  Duration batch_cpu{};      ///< Without workers, the CPU time within `batches.wait`.
  Cost restarts;             ///< What persistent workers would save, in evaluation too.
  Duration evaluation_wait{};
  Duration making{};                     ///< One batch, by one worker. An estimate.
  Duration cycle{};                      ///< From one batch to the next.
  bool iterates_for_each_batch = false;  ///< As `next(iter(loader))` does.
  bool made_anew = false;                ///< The loader itself is made again for each pass.
};

/// The checkpoint saves, or the collections, from one line.
struct Pauses {
  std::optional<Site> site;
  bool explicit_call = false;
  Cost cost;
  Duration longest{};
  std::int64_t largest_bytes = 0;
};

/// The waits of a rank's steady steps, or of its whole input if it has none, by their origin.
struct Stalls {
  Duration window{};
  Duration evaluation{};  ///< Within `window`.
  std::size_t steps = 0;
  std::size_t steps_with_saves = 0;
  double steps_between_saves = 0;
  Duration background_loading{};  ///< By the busiest other thread that reads a loader.
  bool on_gpu = false;            ///< `lost` is the GPU's idle time.
  std::vector<LoaderStalls> loaders;
  std::vector<Pauses> saves;
  std::vector<Pauses> collections;
  std::optional<Site> loop_site;  ///< A line of the training loop.
};

/// `parts` is the host's time to look at.
Stalls find_stalls(const AnalysedRank& analysed, const IntervalSet& parts);

}  // namespace stoker::analysis
