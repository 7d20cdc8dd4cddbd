#include "inject/recorder/phase_filter.h"

#include <algorithm>

namespace stoker::recorder {
namespace {

// These two and the writer's period together stay under the two seconds that `kill -9` may cost.
constexpr std::int64_t kLongestHoldNs = kSecondNs / 2;
constexpr std::int64_t kShortestStretchNs = kSecondNs * 9 / 10;
// A step this many times the usual length is unusual.
constexpr double kSlowFactor = 3;
// The usual length follows about this many steps.
constexpr double kStepsRemembered = 32;
// Summing begins at a step's end, or this many phases later if none comes.
constexpr std::uint64_t kLongestStep = 100'000;

bool is_rare(const wire::Phase& phase) {
  return phase.type == wire::PhaseType::kCheckpoint || phase.type == wire::PhaseType::kCompile;
}

}  // namespace

void PhaseFilter::add(const wire::Phase& phase, Traced traced) {
  const bool ends_step = phase.has(wire::kEndsStep);
  if (ends_step) training_thread_ = phase.thread;
  if (summing_) {
    held_.push_back(phase);
    if (ends_step) settle(traced);
    return;
  }
  out_->add(phase);
  if (phase.thread == training_thread_) sums_.add(phase, nullptr);
  settled_until_ns_ = phase.end_ns();
  if (whole_left_ > 0) {
    --whole_left_;
  } else {
    summing_ = ends_step || ++past_limit_ > kLongestStep;
  }
}

bool PhaseFilter::is_kept_whole(Traced traced) {
  const wire::Phase& last = held_.back();
  if (step_whole_ == false) return false;
  bool unusual = true;
  if (!step_whole_ && last.has(wire::kEndsStep)) {
    const auto length_ns = static_cast<double>(last.end_ns() - settled_until_ns_);
    if (usual_step_ns_ <= 0) usual_step_ns_ = length_ns;
    unusual = length_ns > kSlowFactor * usual_step_ns_ || std::ranges::any_of(held_, is_rare);
    usual_step_ns_ +=
        (std::min(length_ns, kSlowFactor * usual_step_ns_) - usual_step_ns_) / kStepsRemembered;
  }
  return traced.overlaps(settled_until_ns_, last.end_ns()) ||
         (unusual && unusual_.take(held_.size(), last.end_ns()));
}

void PhaseFilter::settle(Traced traced) {
  const bool whole = is_kept_whole(traced);
  if (whole) write_stretch();
  if (!whole && !stretch_) stretch_ = wire::Stretch{.begin_ns = settled_until_ns_};
  for (const wire::Phase& phase : held_) {
    if (whole) out_->add(phase);
    if (phase.thread != training_thread_) continue;
    sums_.add(phase, whole ? nullptr : &*stretch_);
    settled_until_ns_ = std::max(settled_until_ns_, phase.end_ns());
  }
  step_whole_ = held_.back().has(wire::kEndsStep) ? std::nullopt : std::optional{whole};
  held_.clear();
}

void PhaseFilter::write_stretch() {
  if (!stretch_) return;
  stretch_->duration_ns = settled_until_ns_ - stretch_->begin_ns;
  out_->add(*stretch_);
  stretch_.reset();
}

void PhaseFilter::flush(std::int64_t now_ns, Traced traced, bool everything) {
  if (!held_.empty() && (everything || now_ns - held_.front().end_ns() > kLongestHoldNs))
    settle(traced);
  if (stretch_ && (everything || now_ns - stretch_->begin_ns > kShortestStretchNs)) write_stretch();
}

}  // namespace stoker::recorder
