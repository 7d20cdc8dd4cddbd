#include "analysis/steps/samples.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace stoker::analysis {
namespace {

struct Witnesses {
  std::int64_t loader = 0;
  std::int64_t model = 0;
};

/// Once a micro-batch, which is the forwards up to a backward. It is the input of the module that
/// the step calls first: so a GAN's second backward, which starts from its generator, adds nothing,
/// and neither does calling one module on two views.
std::int64_t samples_by_model(std::span<const Phase> step) {
  std::optional<std::uint32_t> lead;
  std::int64_t total = 0;
  std::int64_t pending = 0;
  bool in_micro_batch = false;
  const bool has_gradients = std::ranges::any_of(step, [](const Phase& phase) {
    return phase.kind == PhaseKind::kForward && !phase.no_grad && phase.quantity > 0;
  });
  const auto update = std::ranges::find_if(step, &Phase::is_update);
  for (const Phase& phase : std::span{step.begin(), update}) {
    if (phase.kind == PhaseKind::kForward && phase.quantity > 0 &&
        !(phase.no_grad && has_gradients)) {
      if (!lead) lead = phase.subject;
      if (!in_micro_batch && phase.subject == lead) pending = phase.quantity;
      in_micro_batch = true;
    } else if (phase.is_backward()) {
      total += std::exchange(pending, 0);
      in_micro_batch = false;
      // An optimizer such as L-BFGS runs its closure again and again on the same samples.
      if (update != step.end() && update->time.contains(phase.time)) break;
    }
  }
  return total > 0 ? total : pending;
}

Witnesses witnesses_of(std::span<const Phase> step) {
  Witnesses found{.model = samples_by_model(step)};
  for (const Phase& phase : step) {
    if (phase.is_batch()) found.loader += phase.quantity;
  }
  return found;
}

}  // namespace

void count_samples(std::span<const Phase> phases, std::span<Step> steps) {
  std::vector<Witnesses> all;
  const auto ending_after = [&](Instant at) {
    return std::ranges::partition_point(phases,
                                        [&](const Phase& phase) { return phase.time.end <= at; });
  };
  for (const Step& step : steps) {
    all.push_back(witnesses_of({ending_after(step.time.begin), ending_after(step.time.end)}));
  }
  const auto disagree = std::ranges::count_if(
      all, [](const Witnesses& step) { return step.loader > 0 && step.loader != step.model; });
  const bool believe_loader = 2 * disagree > std::ssize(all);
  if (std::ranges::all_of(
          all, [](const Witnesses& step) { return step.loader == 0 && step.model == 0; }))
    return;

  for (std::size_t i = 0; i < steps.size(); ++i) {
    steps[i].samples = believe_loader || all[i].model == 0 ? all[i].loader : all[i].model;
  }
}

}  // namespace stoker::analysis
