#include "inject/recorder/windows.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/clock.h"

namespace stoker::recorder {
namespace {

using wire::Occasion;

// A window by the clock is followed by a pause this many times as long, at least.
constexpr std::int64_t kPauseOverWindow = 20;

/// No window opens past this many records: two million at once, and under nine in a week.
double records_allowed(std::int64_t elapsed_ns) {
  return 2e6 + (5e5 * std::log2(1 + (static_cast<double>(elapsed_ns) / (60.0 * kSecondNs))));
}

}  // namespace

void WindowPlan::start(std::int64_t at_ns, std::function<void()> changed) {
  const std::scoped_lock lock{mutex_};
  changed_ = std::move(changed);
  started_ns_ = at_ns;
  open(Occasion::kStart, kFirstSteps, at_ns);
}

void WindowPlan::at_edge(std::uint64_t step, std::int64_t at_ns) {
  const std::scoped_lock lock{mutex_};
  if (step == 1) {  // The count has begun, or begun again.
    next_scheduled_ = kFirstScheduledStep;
    last_step_ = 0;
    open(Occasion::kSchedule, kFirstSteps - 1, at_ns);
  } else if (step >= next_scheduled_) {
    next_scheduled_ = step + (step / 2);
    open(Occasion::kSchedule, kScheduledSteps, at_ns);
  } else if (step >= last_step_) {
    close(at_ns);
  }
  set_next_edge();
}

void WindowPlan::on_epoch(std::uint32_t loader, std::int64_t at_ns) {
  on_occasion(Occasion::kEpoch, epochs_[loader % epochs_.size()], at_ns);
}

void WindowPlan::on_checkpoint(std::int64_t at_ns) {
  on_occasion(Occasion::kCheckpoint, checkpoints_, at_ns);
}

void WindowPlan::on_occasion(Occasion occasion, std::uint64_t& count, std::int64_t at_ns) {
  const std::scoped_lock lock{mutex_};
  if (std::has_single_bit(++count)) open(occasion, kOccasionalSteps, at_ns);
}

void WindowPlan::on_records(std::size_t count, std::int64_t at_ns) {
  const std::scoped_lock lock{mutex_};
  records_ += count;
  if (records_ >= records_at_close_) close(at_ns);
}

void WindowPlan::on_time(std::int64_t at_ns) {
  const std::scoped_lock lock{mutex_};
  if (step_ > 0 || wanted_ != Occasion::kNone || at_ns < next_timed_ns_) return;
  open(Occasion::kSchedule, kFirstSteps, at_ns);
  records_at_close_ = records_ + kRecordsOfTimedWindow;
}

void WindowPlan::open(Occasion occasion, std::uint64_t steps, std::int64_t at_ns) {
  if (!changed_) return;
  if (wanted_ != Occasion::kNone) {
    last_step_ = std::max(last_step_, step_ + steps);
  } else if (static_cast<double>(records_) < records_allowed(at_ns - started_ns_)) {
    last_step_ = step_ + steps;
    records_at_close_ = records_ + kRecordsOfWindow;
    opened_ns_ = at_ns;
    wanted_ = occasion;
    changed_();
  }
  set_next_edge();
}

void WindowPlan::close(std::int64_t at_ns) {
  if (wanted_.exchange(Occasion::kNone) == Occasion::kNone) return;
  const std::int64_t pause_ns =
      opened_ns_ == started_ns_ ? 0 : kPauseOverWindow * (at_ns - opened_ns_);
  next_timed_ns_ = at_ns + std::max((at_ns - started_ns_) / 2, pause_ns);
  changed_();
}

void WindowPlan::set_next_edge() {
  next_edge_ = wanted_ == Occasion::kNone ? next_scheduled_ : std::min(last_step_, next_scheduled_);
}

}  // namespace stoker::recorder
