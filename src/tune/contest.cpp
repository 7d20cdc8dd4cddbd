#include "tune/contest.h"

#include <fmt/format.h>

namespace stoker::tune {
namespace {

// So many runs of the pilot's length fit in the budget, which leaves room for their start-up.
constexpr int kPilotsInBudget = 40;
constexpr Duration kShortestPilot = std::chrono::seconds{2};
constexpr Duration kLongestPilot = std::chrono::minutes{5};
// One change takes so many runs to try and to confirm, and two or three so many.
constexpr int kFewestRuns = 12;
constexpr int kRunsOfASearch = 20;
constexpr Duration kLongestOwnBudget = std::chrono::hours{1};
constexpr std::size_t kLeastTurns = 30;
// A run that takes this many times the pilot's time, and the slack, hangs.
constexpr int kHungFactor = 3;
constexpr Duration kSlack = std::chrono::seconds{20};

std::string clock_of(Duration time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time).count();
  return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
}

}  // namespace

const TrialRun& Arena::run(Contender& contender, Length length, Duration timeout) {
  const std::string name = contender.recipe.changes.empty()
                               ? "the baseline"
                               : changes::spell_settings(contender.recipe.changes);
  const std::string start = fmt::format("[{} of {}] {}", clock_of(used()), clock_of(budget_), name);
  TrialRun& result = all_.emplace_back(
      run_trial({request_->command, contender.recipe, length, timeout, request_->goal},
                request_->folder / "trials" / fmt::format("{:03}", all_.size() + 1)));
  if (result.outcome == Outcome::kDone && request_->goal && !result.goal_after) {
    result.outcome = Outcome::kCrashed;
    result.reason = "it ended without reaching the target";
  } else if (result.outcome == Outcome::kDone && !result.pace) {
    result.outcome = Outcome::kCrashed;
    result.reason = "no training steps of PyTorch were seen in it";
  }
  if (result.outcome != Outcome::kDone) {
    (*progress_)(start + ": " + result.reason);
    return result;
  }
  contender.runs.push_back(&result);
  const double seconds = cost_of(result).seconds;
  (*progress_)(request_->goal
                   ? fmt::format("{}: {:.1f} s to the target", start, seconds)
                   : fmt::format("{}: {:.{}f} {}/s", start, 1 / seconds, seconds > 0.1 ? 2 : 1,
                                 result.pace->samples ? "samples" : "steps"));
  return result;
}

const TrialRun& Arena::pilot(Contender& baseline) {
  const Duration time =
      std::clamp(request_->budget / kPilotsInBudget, kShortestPilot, kLongestPilot);
  const TrialRun& first = run(
      baseline,
      request_->goal ? Length{} : Length{.time = time, .least_turns = kLeastTurns, .epochs = true},
      budget_);
  const Duration needed = std::chrono::ceil<std::chrono::minutes>(
      std::min(first.took * kRunsOfASearch, kLongestOwnBudget));
  if (request_->budget_may_grow && first.outcome == Outcome::kDone &&
      first.took * kFewestRuns > budget_) {
    budget_ = needed;
    (*progress_)(fmt::format(
        "A trial takes {}, so tuning may take up to {} minutes. --budget sets another limit.",
        clock_of(first.took), budget_ / std::chrono::minutes{1}));
  }
  return first;
}

/// The pilot's samples, so that each run meets the same epochs and checkpoints.
Length Arena::length_for(const changes::Recipe& recipe) const {
  const Evidence& pilot = all_.front().evidence;
  if (pilot.stopped == 0 || request_->goal) return {};
  const auto batch = recipe.changes.find("batch");
  if (batch == recipe.changes.end()) return {.turns = pilot.turns};
  const std::int64_t turns = static_cast<std::int64_t>(pilot.turns) * recipe.batch_was.value_or(1) /
                             std::get<std::int64_t>(batch->second);
  return {.turns = std::max(kLeastTurns, static_cast<std::size_t>(turns))};
}

bool Arena::add_pair(Contest& contest, Contender& old_one, Contender& new_one) {
  const bool new_first = contest.new_runs.size() % 2 == 0;
  for (const bool is_new : {new_first, !new_first}) {
    Contender& contender = is_new ? new_one : old_one;
    const changes::Settings& settings = contender.recipe.changes;
    const bool may_be_long = settings.contains("compile") || settings.contains("cuda_graphs") ||
                             settings.contains("batch");
    const Duration usual = (all_.front().took * kHungFactor) + kSlack;
    const TrialRun& result =
        run(contender, length_for(contender.recipe),
            std::min(left(), may_be_long ? std::max(usual, left() / 2) : usual));
    if (result.outcome != Outcome::kDone) {
      contest.failure = &result;
      return false;
    }
    (is_new ? contest.new_runs : contest.old_runs).push_back(&result);
  }
  weigh(contest);
  return true;
}

void Arena::weigh(Contest& contest) const {
  const auto costs = [&](const Runs& runs) {
    std::vector<compare::Cost> all;
    all.reserve(runs.size());
    for (const TrialRun* one : runs) all.push_back(cost_of(*one));
    return all;
  };
  contest.estimate = compare::estimate(costs(contest.old_runs), costs(contest.new_runs));
}

Duration Arena::time_for(const Contender& contender, const Contender& like) {
  return (contender.runs.empty() ? like : contender).runs.back()->took;
}

compare::Cost Arena::cost_of(const TrialRun& run) const {
  if (request_->goal) return {seconds_of(*run.goal_after)};
  // Every run meets the same epochs and checkpoints, so its drift is not taken for noise.
  return {run.pace->step_seconds / run.pace->samples.value_or(1)};
}

}  // namespace stoker::tune
