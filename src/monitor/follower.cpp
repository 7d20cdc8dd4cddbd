#include "monitor/follower.h"

#include <utility>

namespace stoker::monitor {

void Follower::take(const wire::Phase& phase) {
  using wire::PhaseType;
  if (phase.has(wire::kEndsStep)) training_thread_ = phase.thread;
  // Loading on another thread keeps no step waiting.
  if ((phase.type == PhaseType::kFetch || phase.type == PhaseType::kLoaderStart) &&
      phase.thread == training_thread_)
    meter_.add_data_wait(Duration{phase.duration_ns});
  if (phase.type == PhaseType::kFetch) fetched_ += phase.quantity;
  if (phase.type == PhaseType::kForward) {
    const bool evaluates = phase.has(wire::kForwardNoGrad) && phase.has(wire::kForwardEvalMode);
    if (evaluates && step_sign_ == PhaseType::kOptimizer) fetched_ = 0;
    if (!phase.has(wire::kForwardNoGrad)) forwarded_ += phase.quantity;
  }
  if (!phase.has(wire::kEndsStep)) return;
  // The recorder counts anew when it meets a better sign of a step.
  if (std::exchange(step_sign_, phase.type) != phase.type) meter_ = {};
  const bool declared = phase.type == PhaseType::kDeclaredStep && phase.quantity > 0;
  const std::uint64_t seen = fetched_ > 0 ? fetched_ : forwarded_;
  meter_.add_samples(declared ? phase.quantity : seen);
  meter_.add_steps(1, instant_at(phase.end_ns()));
  fetched_ = forwarded_ = 0;
}

void Follower::take(const wire::Stretch& stretch) {
  std::size_t steps = 0;
  for (const auto& entry : stretch.steps) steps += entry.second;
  meter_.add_data_wait(
      Duration{stretch.spent_ns[static_cast<std::size_t>(wire::PhaseType::kFetch)]});
  meter_.add_samples(stretch.samples);
  meter_.add_steps(steps, instant_at(stretch.begin_ns + stretch.duration_ns));
}

void Follower::update() {
  file_.read_new([&](const wire::Record& record) {
    if (const auto* phase = std::get_if<wire::Phase>(&record)) take(*phase);
    if (const auto* stretch = std::get_if<wire::Stretch>(&record)) take(*stretch);
    ended_ = ended_ || std::holds_alternative<wire::End>(record);
  });
}

}  // namespace stoker::monitor
