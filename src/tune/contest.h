#pragma once

// Runs of two recipes, in turns, within a budget.

#include <deque>
#include <vector>

#include "base/clock.h"
#include "tune/search.h"

namespace stoker::tune {

using Runs = std::vector<const TrialRun*>;

/// A recipe and all its runs that ended well.
struct Contender {
  changes::Recipe recipe;
  Runs runs;
};

struct Contest {
  Runs old_runs;
  Runs new_runs;
  const TrialRun* failure = nullptr;
  std::optional<compare::Estimate> estimate;
};

class Arena {
 public:
  Arena(const TuneRequest& request, const Progress& progress)
      : request_(&request), progress_(&progress) {}

  /// The first run, which settles how long all others are.
  const TrialRun& pilot(Contender& baseline);

  /// Adds a run of each, the two taking turns to go first. False if one did not end well.
  bool add_pair(Contest& contest, Contender& old_one, Contender& new_one);

  /// Estimates from the runs that it has.
  void weigh(Contest& contest) const;

  [[nodiscard]] Duration left() const { return budget_ - used(); }

  /// Of one more run; for a recipe that has had none, that of `like`.
  [[nodiscard]] static Duration time_for(const Contender& contender, const Contender& like);

  /// What runs are ranked by: the time for a sample or, with a goal, the time to reach it.
  [[nodiscard]] compare::Cost cost_of(const TrialRun& run) const;

 private:
  [[nodiscard]] Duration used() const { return Duration{now_ns() - started_ns_}; }
  const TrialRun& run(Contender& contender, Length length, Duration timeout);
  [[nodiscard]] Length length_for(const changes::Recipe& recipe) const;

  const TuneRequest* request_;
  const Progress* progress_;
  Duration budget_ = request_->budget;
  std::int64_t started_ns_ = now_ns();
  std::deque<TrialRun> all_;
};

}  // namespace stoker::tune
