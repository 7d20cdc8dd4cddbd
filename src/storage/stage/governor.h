#pragma once

#include <optional>

#include "analysis/progress.h"

namespace stoker::storage {

/// Chooses a copy's rate so that a job waits no more for its data than it did before: it halves the
/// rate when the wait rises, and raises it slowly while it does not.
class Governor {
 public:
  /// `before` is from before the copy began.
  Governor(const analysis::Progress& before, std::optional<double> limit);

  [[nodiscard]] double rate() const { return rate_; }
  [[nodiscard]] int times_slowed() const { return times_slowed_; }

  /// About once a second. `achieved` is the copy's rate since the call before.
  void take(const analysis::Progress& now, double achieved);

 private:
  double limit_;
  double rate_;
  double usual_share_;
  analysis::Progress last_;
  int times_slowed_ = 0;
  int turns_at_floor_ = 0;
};

}  // namespace stoker::storage
