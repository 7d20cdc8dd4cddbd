#include "inject/recorder/stretch_sums.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace stoker::recorder {
namespace {

using wire::PhaseType;

// How many phases one phase can hold, and still have their time taken off its own.
constexpr std::size_t kMostInside = 4096;

std::int64_t& spent(wire::Stretch& sum, PhaseType type) {
  return sum.spent_ns[static_cast<std::size_t>(type)];
}

}  // namespace

std::int64_t StretchSums::own_time(const wire::Phase& phase) {
  std::int64_t own_ns = phase.duration_ns;
  for (; !outermost_.empty() && outermost_.back().begin_ns >= phase.begin_ns; outermost_.pop_back())
    own_ns -= outermost_.back().duration_ns;
  outermost_.push_back({phase.begin_ns, phase.duration_ns});
  if (outermost_.size() > kMostInside) outermost_.pop_front();
  return std::max<std::int64_t>(own_ns, 0);
}

void StretchSums::add(const wire::Phase& phase, wire::Stretch* sum) {
  std::int64_t own_ns = own_time(phase);
  if (phase.type == PhaseType::kBackward) backward_end_ns_ = phase.end_ns();
  // Up to a backward inside it, an optimizer's step is running the user's closure.
  if (phase.type == PhaseType::kOptimizer)
    own_ns = std::min(own_ns, phase.end_ns() - backward_end_ns_);
  switch (phase.type) {
    case PhaseType::kLoaderStart:
    case PhaseType::kFetch:
      end_turn(false, sum);
      turn_ = {.begin_ns = phase.begin_ns,
               .fetch_ns = sum != nullptr ? own_ns : 0,
               .fetch_cpu_ns = sum != nullptr ? phase.cpu_ns : 0,
               .samples = phase.quantity,
               .has_batch = phase.type == PhaseType::kFetch && !phase.has(wire::kFetchExhausted),
               .summed = sum != nullptr};
      break;
    case PhaseType::kForward:
      turn_.forward_end_ns = phase.end_ns();
      if (sum != nullptr) turn_.forward_ns += own_ns;
      if (step_.micro_batch == 0 && !(trains_ && phase.has(wire::kForwardNoGrad)))
        step_.micro_batch = phase.quantity;
      break;
    case PhaseType::kBackward:
    case PhaseType::kOptimizer:
      trains_ = true;
      end_turn(true, sum);
      step_.by_model += std::exchange(step_.micro_batch, 0);
      [[fallthrough]];
    case PhaseType::kCommunication:
    case PhaseType::kCheckpoint:
    case PhaseType::kGc:
      if (sum != nullptr) spent(*sum, phase.type) += own_ns;
      break;
    case PhaseType::kCompile:
    case PhaseType::kDeclaredStep:
      break;
  }
  if (phase.has(wire::kEndsStep)) end_step(phase, sum);
}

void StretchSums::end_turn(bool trained, wire::Stretch* sum) {
  const Turn turn = std::exchange(turn_, {});
  if (trains_ && !trained && turn.has_batch && turn.forward_end_ns != 0) {
    const std::int64_t length_ns = turn.forward_end_ns - turn.begin_ns;
    step_.evaluation_ns += length_ns;
    step_.micro_batch = 0;
    if (sum != nullptr && turn.summed) sum->spent_ns[wire::Stretch::kEvaluation] += length_ns;
    return;
  }
  step_.by_loader += turn.samples;
  if (sum == nullptr) return;
  spent(*sum, PhaseType::kFetch) += turn.fetch_ns;
  spent(*sum, PhaseType::kForward) += turn.forward_ns;
  sum->fetch_cpu_ns += turn.fetch_cpu_ns;
  sum->batches += turn.has_batch && turn.summed ? 1 : 0;
}

void StretchSums::end_step(const wire::Phase& phase, wire::Stretch* sum) {
  end_turn(true, sum);
  const Step step = std::exchange(step_, {});
  const std::int64_t began_ns = std::exchange(step_began_ns_, phase.end_ns());
  const std::uint64_t by_model = step.by_model > 0 ? step.by_model : step.micro_batch;
  loader_differs_ += step.by_loader > 0 && step.by_loader != by_model ? 1 : -1;
  if (sum == nullptr) return;

  if (phase.type == PhaseType::kDeclaredStep && phase.quantity > 0) {
    sum->samples += phase.quantity;
  } else {
    sum->samples += loader_differs_ > 0 || by_model == 0 ? step.by_loader : by_model;
  }
  const auto length_ns = static_cast<double>(phase.end_ns() - began_ns - step.evaluation_ns);
  ++sum->steps[static_cast<std::uint32_t>(
      std::lround(std::log2(std::max(length_ns, 1.0)) * wire::Stretch::kClassesPerDoubling))];
}

}  // namespace stoker::recorder
