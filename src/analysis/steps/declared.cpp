#include "analysis/steps/declared.h"

#include <algorithm>

namespace stoker::analysis {

std::vector<Interval> declared_steps(const Rank& rank) {
  if (rank.declared_steps.empty() || !rank.training_thread) return {};
  const Thread& thread = rank.threads[*rank.training_thread];
  Instant begin = rank.declared_steps.front().end;
  if (!thread.annotations.empty()) begin = std::min(begin, thread.annotations.front().time.begin);
  if (!thread.phases.empty()) begin = std::min(begin, thread.phases.front().time.begin);
  std::vector<Interval> steps;
  for (const DeclaredStep& step : rank.declared_steps) {
    steps.push_back({begin, step.end});
    begin = step.end;
  }
  return steps;
}

void take_declared_samples(const Rank& rank, std::span<Step> steps) {
  if (steps.size() != rank.declared_steps.size()) return;
  if (std::ranges::all_of(rank.declared_steps,
                          [](const DeclaredStep& s) { return s.samples == 0; }))
    return;
  for (std::size_t i = 0; i < steps.size(); ++i) steps[i].samples = rank.declared_steps[i].samples;
}

}  // namespace stoker::analysis
