#include "storage/stage/governor.h"

#include <cmath>

namespace stoker::storage {
namespace {

constexpr double kFirstRate = 64e6;
constexpr double kLowestRate = 1e6;
constexpr double kToleratedRise = 0.03;
/// If the job still waits after so long at the lowest rate, the copy is not the cause.
constexpr int kTurnsToGiveUp = 10;

}  // namespace

Governor::Governor(const analysis::Progress& before, std::optional<double> limit)
    : limit_(limit.value_or(INFINITY)),
      rate_(std::min(limit_, kFirstRate)),
      usual_share_(before.data_share),
      last_(before) {}

void Governor::take(const analysis::Progress& now, double achieved) {
  if (now.last_step <= last_.last_step) return;
  const double waited = share(now.data_wait - last_.data_wait, now.last_step - last_.last_step);
  last_ = now;
  // A job that mostly waits loses much speed for a small rise of that share.
  if (1 - waited >= (1 - usual_share_) * (1 - kToleratedRise)) {
    turns_at_floor_ = 0;
    rate_ = std::min(limit_,
                     std::max(rate_, std::min(rate_, achieved) * (times_slowed_ == 0 ? 2 : 1.25)));
  } else if (rate_ > kLowestRate) {
    ++times_slowed_;
    rate_ = std::max(kLowestRate, std::min(rate_, achieved) / 2);
  } else if (++turns_at_floor_ >= kTurnsToGiveUp) {
    usual_share_ = now.data_share;
  }
}

}  // namespace stoker::storage
