#pragma once

#include <string>

#include "replay/run.h"
#include "support/testing.h"

namespace stoker::testing {

/// Builds a recorded rank by adding phases one after another. It begins with a step of warm-up, so
/// that all that a test adds is steady.
class Loop {
 public:
  static constexpr int kLoaderLine = 10;
  static constexpr int kCallLine = 20;
  static constexpr int kLoopLine = 30;

  explicit Loop(Loader loader = {.workers = 0}, Setup setup = {.cores = 8, .threads = 1});

  /// Adds `phase` with this length, from the line `kCallLine` if it is a save or an explicit call.
  Loop& add(Duration length, Phase phase);
  Loop& start_pass(Duration length) {
    return add(length, {.kind = PhaseKind::kData, .starts_pass = true});
  }
  Loop& end_pass(Duration length) {
    return add(length, {.kind = PhaseKind::kData, .ends_pass = true});
  }
  Loop& fetch(Duration length, Duration cpu = {}) {
    return add(length, {.cpu = cpu, .quantity = 8, .kind = PhaseKind::kData});
  }
  Loop& receive(Duration length) {
    return add(length, {.quantity = 8, .kind = PhaseKind::kData, .was_ready = true});
  }
  /// Forward, backward and the update: a quarter, a half and a quarter.
  Loop& train(Duration length);
  Loop& idle(Duration length);

  /// A sample every millisecond of this stack, which is given outermost first, over what comes
  /// next.
  Loop& sample_next(Duration length, const std::vector<Site>& stack);
  Loop& run(Duration length, const std::vector<Site>& stack) {
    return sample_next(length, stack).idle(length);
  }

  /// As if the sampler had read this value throughout, or another for the first fifth.
  Loop& sampled(std::string name, double value, std::optional<double> at_first = {});

  [[nodiscard]] replay::ReplayedRun analyse() { return analyse_ranks({this}); }
  /// Each is a rank on a host of its own.
  static replay::ReplayedRun analyse_ranks(const std::vector<Loop*>& loops);

 private:
  Rank rank_;
  Instant now_;
};

}  // namespace stoker::testing
