#include "analysis/steps/boundaries.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/statistics.h"

namespace stoker::analysis {
namespace {

bool is_model_work(const Phase& phase) {
  return phase.kind == PhaseKind::kForward || phase.kind == PhaseKind::kBackward;
}

/// The first step begins at its first fetch or forward. What came before is start-up: a look at one
/// batch, a pass for the data's statistics, a forward to check shapes.
Instant start_of_first_step(std::span<const Phase> phases, Instant first_end) {
  const auto step_end =
      std::ranges::find_if(phases, [&](const Phase& p) { return p.time.end >= first_end; });
  const auto anchor = std::min(step_end, std::ranges::find_if(phases, &Phase::is_backward));
  Instant begin = std::min(anchor->time.begin, step_end->time.begin);

  std::set<std::uint32_t> modules;
  std::set<std::uint32_t> started_loaders;
  bool fetched = false;
  bool repeated = false;
  Instant before_forwards = begin;
  for (auto phase = std::make_reverse_iterator(anchor); phase != phases.rend(); ++phase) {
    if (phase->kind == PhaseKind::kData) {
      if (phase->ends_pass || started_loaders.contains(phase->subject)) break;
      if (phase->starts_pass) started_loaders.insert(phase->subject);
      fetched = true;
      begin = std::min(begin, phase->time.begin);
    } else if (phase->kind == PhaseKind::kForward) {
      if (fetched) break;
      // A trace's forward comes in pieces with no module.
      repeated = repeated || (phase->subject != 0 && !modules.insert(phase->subject).second);
      if (!repeated) before_forwards = std::min(before_forwards, phase->time.begin);
    }
  }
  return std::min(begin, before_forwards);
}

std::vector<Interval> from_ends(std::span<const Phase> phases, const std::vector<Instant>& ends) {
  std::vector<Interval> steps;
  steps.reserve(ends.size());
  for (const Instant end : ends) {
    steps.push_back({steps.empty() ? start_of_first_step(phases, end) : steps.back().end, end});
  }
  return steps;
}

/// A step for each phase that `opens` one and has the commonest subject among those.
template <typename Opens>
std::vector<Interval> from_starts(std::span<const Phase> phases, const Opens& opens) {
  std::map<std::uint32_t, std::size_t> counts;
  for (const Phase& phase : phases) {
    if (opens(phase)) ++counts[phase.subject];
  }
  const std::optional<std::uint32_t> commonest = key_of_largest(counts);
  if (!commonest) return {};
  // Of several called equally often, the one that the loop calls first.
  const std::uint32_t subject =
      std::ranges::find_if(phases, [&](const Phase& phase) {
        return opens(phase) && counts[phase.subject] == counts[*commonest];
      })->subject;
  std::vector<Interval> steps;
  for (const Phase& phase : phases) {
    if (opens(phase) && phase.subject == subject) {
      if (!steps.empty()) steps.back().end = phase.time.begin;
      steps.push_back(phase.time);
    } else if (!steps.empty() && (is_model_work(phase) || phase.kind == PhaseKind::kData)) {
      steps.back().end = phase.time.end;
    }
  }
  return without_overlap(std::move(steps));
}

}  // namespace

std::vector<Interval> steps_by_updates(std::span<const Phase> phases) {
  std::map<std::uint32_t, Interval> lifetimes;
  for (const Phase& phase : phases) {
    if (!phase.is_update()) continue;
    Interval& lifetime = lifetimes.try_emplace(phase.subject, phase.time).first->second;
    lifetime = lifetime.hull(phase.time);
  }
  const bool shows_work = std::ranges::any_of(phases, is_model_work);

  std::vector<Instant> ends;
  std::set<std::uint32_t> stepped;  // In the current step.
  std::uint32_t previous = 0;
  bool fetched = true;
  bool worked = false;
  for (const Phase& phase : phases) {
    fetched = fetched || phase.is_batch();
    worked = worked || is_model_work(phase) || !shows_work;
    if (!phase.is_update()) continue;

    // An optimizer that begins after another has finished is the next fold, not a partner.
    const bool takes_over = lifetimes[previous].end < lifetimes[phase.subject].begin;
    if (fetched || (worked && (stepped.contains(phase.subject) || takes_over))) {
      ends.emplace_back();
      stepped.clear();
    }
    ends.back() = phase.time.end;
    stepped.insert(phase.subject);
    previous = phase.subject;
    fetched = worked = false;
  }
  return from_ends(phases, ends);
}

std::vector<Interval> steps_by_backward(std::span<const Phase> phases) {
  const bool only_grad = std::ranges::none_of(phases, &Phase::is_backward);
  std::vector<Instant> ends;
  for (const Phase& phase : phases) {
    if (phase.kind == PhaseKind::kBackward && phase.auxiliary == only_grad)
      ends.push_back(phase.time.end);
  }
  return from_ends(phases, ends);
}

std::vector<Interval> steps_by_batches(std::span<const Phase> phases) {
  return from_starts(phases, [](const Phase& phase) { return phase.is_batch(); });
}

std::vector<Interval> steps_by_forward(std::span<const Phase> phases) {
  return from_starts(phases, [](const Phase& phase) { return phase.kind == PhaseKind::kForward; });
}

std::vector<Interval> without_overlap(std::vector<Interval> times) {
  std::ranges::sort(times, outer_first);
  const auto repeats = std::ranges::unique(times, {}, &Interval::begin);
  times.erase(repeats.begin(), repeats.end());
  for (std::size_t i = 0; i < times.size(); ++i) {
    times[i].end = std::max(times[i].end, times[i].begin);
    if (i > 0) times[i - 1].end = std::min(times[i - 1].end, times[i].begin);
  }
  return times;
}

}  // namespace stoker::analysis
