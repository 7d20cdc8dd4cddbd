#include "tune/search.h"

#include <fmt/format.h>

#include <set>

#include "base/files.h"
#include "base/interruption.h"
#include "base/text.h"
#include "changes/trainer.h"
#include "tune/contest.h"

namespace stoker::tune {
namespace {

// A smaller gain is not worth a change, even if it is real.
constexpr double kLeastGain = 1.03;
constexpr std::size_t kFewestPairs = 2;
constexpr std::size_t kMostPairs = 4;
constexpr std::size_t kFinalPairs = 3;
constexpr std::size_t kMostFinalPairs = 6;
constexpr double kNotableOneOffSeconds = 0.5;
constexpr double kNotableOwnOneOffSeconds = 10;

double free_shared_memory() {
  std::error_code error;
  const std::filesystem::space_info space = std::filesystem::space("/dev/shm", error);
  return error ? 0 : static_cast<double>(space.available);
}

double mean_over(const Runs& runs, const auto& figure) {
  double sum = 0;
  for (const TrialRun* run : runs) sum += figure(*run);
  return sum / static_cast<double>(runs.size());
}

/// What a run took beyond its steady steps: starting, warming up and compiling.
double overhead_of(const TrialRun& run) {
  return seconds_of(run.took) - (run.pace->step_seconds * static_cast<double>(run.pace->steps));
}

/// How many steps of `before` it takes for a speed-up to win back a one-off cost.
double steps_to_pay_back(double one_off, const TrialRun& before, double speedup) {
  return one_off / before.pace->step_seconds / (1 - (1 / speedup));
}

class Search {
 public:
  Search(const TuneRequest& request, const Progress& progress)
      : request_(&request), progress_(&progress), arena_(request, progress) {}

  Tuning run() && {
    result_.directory = std::filesystem::current_path().string();
    const TrialRun& pilot = arena_.pilot(baseline_);
    if (pilot.outcome == Outcome::kDone) {
      result_.steps = pilot.pace ? pilot.run->ranks.front().steps.count : 0;
      while (try_next()) {
      }
      if (best_ != &baseline_) confirm();
      conclude();
    } else if (pilot.outcome != Outcome::kInterrupted) {
      throw Error{"the job as it is gave no baseline: " + pilot.reason,
                  pilot.outcome == Outcome::kTimedOut
                      ? "Give it a larger --budget."
                      : "Its output is in " + pilot.output.string()};
    }
    result_.interrupted = Interruption::happened();
    result_.recipe_file = request_->folder / "stoker.toml";
    write_whole(result_.recipe_file, changes::recipe_text(result_.recipe));
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool has_room_for(Duration time) const {
    return !Interruption::happened() && scaled(time, 1.1) < arena_.left();
  }

  /// With enough left over to confirm the winner, unless nothing would be tried at all.
  [[nodiscard]] bool has_room_for_pairs(const Contender& challenger, int pairs) const {
    const Duration own = Arena::time_for(challenger, *best_);
    const Duration best = Arena::time_for(*best_, *best_);
    const Duration reserve =
        (Arena::time_for(baseline_, baseline_) + std::min(own, best)) * kFewestPairs;
    return has_room_for(((own + best) * pairs) + (result_.trials.empty() ? Duration{} : reserve));
  }

  /// False when there is nothing more to try.
  bool try_next() {
    const TrialRun& latest = *best_->runs.back();
    if (!latest.run) return false;
    diagnosis_ = diagnose::diagnose(*latest.run);
    result_.not_allowed.clear();
    for (const Candidate& candidate :
         candidates_for(*latest.run, diagnosis_, latest.evidence,
                        {best_->recipe.changes, free_shared_memory()})) {
      if (changes::level_of(candidate.settings) > request_->allowed) {
        if (!candidate.finding.empty()) result_.not_allowed.push_back(candidate);
        continue;
      }
      // What failed beside other changes gets another chance only if it can gain from them.
      const bool depends = candidate.settings.contains("threads");
      if (!tried_.emplace(candidate.settings, depends ? best_->recipe.changes : changes::Settings{})
               .second)
        continue;
      Contender& challenger = contenders_.emplace_back(Contender{recipe_with(candidate, latest)});
      if (!has_room_for_pairs(challenger, kFewestPairs)) {
        if (!Interruption::happened())
          result_.notes.push_back(
              fmt::format("There was no time to try {}. That takes about {} more of --budget.",
                          changes::spell_settings(candidate.settings),
                          counted(1 + (8 * latest.took / std::chrono::minutes{1}), "minute")));
        return false;
      }
      Trial trial = judge(candidate, challenger);
      if (Interruption::happened() && trial.verdict != Verdict::kKept) return false;
      (*progress_)(fmt::format("{}: {}", changes::spell_settings(candidate.settings),
                               kVerdictNames[trial.verdict]));
      if (trial.verdict == Verdict::kKept) best_ = &challenger;
      result_.trials.push_back(std::move(trial));
      return true;
    }
    return false;
  }

  [[nodiscard]] changes::Recipe recipe_with(const Candidate& candidate,
                                            const TrialRun& latest) const {
    changes::Recipe recipe = best_->recipe;
    for (const auto& [name, value] : candidate.settings) recipe.changes[name] = value;
    if (recipe.changes.contains("batch") && !recipe.batch_was) {
      const auto& loaders = latest.run->ranks.front().stalls.loaders;
      recipe.batch_was = std::ranges::max(loaders, {}, [](const auto& own) {
                           return own.batches.count;
                         }).loader.batch_size;
    }
    // A loader that no trial has met is left as it is.
    std::set<std::string> datasets;
    for (const auto& [rank, own] : baseline_.runs.front()->evidence.ranks) {
      for (const auto& entry : own.loaders) datasets.insert(entry.second.front().dataset);
    }
    if (std::ranges::any_of(recipe.changes, [](const auto& entry) {
          return changes::setting_named(entry.first).edit.starts_with("DataLoader");
        }))
      recipe.datasets.assign(datasets.begin(), datasets.end());
    return recipe;
  }

  /// Why the candidate's first run is no trial of it.
  static std::optional<std::string> why_not_applied(const Candidate& candidate,
                                                    const Evidence& evidence) {
    for (const auto& entry : candidate.settings) {
      if (evidence.refused.contains(entry.first)) return evidence.refused.at(entry.first);
    }
    const auto was_applied = [&](const auto& entry) {
      return evidence.applied.contains(entry.first);
    };
    if (evidence.ranks.empty() || std::ranges::any_of(candidate.settings, was_applied))
      return std::nullopt;
    return "the job has nothing that it could be applied to";
  }

  [[nodiscard]] double one_off_of(const Contest& contest) const {
    if (request_->goal) return 0;
    // The first run pays for what later ones find in a cache.
    return overhead_of(*contest.new_runs.front()) - mean_over(contest.old_runs, overhead_of);
  }

  /// Beside larger gains, a small one's cost would go unnoticed in the total.
  [[nodiscard]] std::string payback_of(const Contest& contest) const {
    const double one_off = one_off_of(contest);
    if (one_off < kNotableOwnOneOffSeconds) return "";
    return fmt::format(
        "it adds {:.0f} s to a first start, and by itself pays that back after about {:.0f} steps",
        one_off, steps_to_pay_back(one_off, *contest.old_runs.front(), contest.estimate->speedup));
  }

  Trial judge(const Candidate& candidate, Contender& challenger) {
    Trial trial{.candidate = candidate};
    const auto end = [&](Verdict verdict, std::string reason) {
      trial.verdict = verdict;
      trial.reason = std::move(reason);
      return trial;
    };
    if (!candidate.obstacle.empty()) return end(Verdict::kFailed, candidate.obstacle);
    Contest contest;
    while (contest.new_runs.size() < kMostPairs && has_room_for_pairs(challenger, 1)) {
      if (!arena_.add_pair(contest, *best_, challenger)) {
        trial.output = contest.failure->output;
        return end(Verdict::kFailed, contest.failure->reason);
      }
      const TrialRun& latest = *contest.new_runs.back();
      const compare::Estimate& estimate = trial.estimate.emplace(*contest.estimate);
      trial.output = latest.output;
      if (const auto why = why_not_applied(candidate, latest.evidence)) {
        trial.estimate.reset();
        return end(Verdict::kFailed, *why);
      }
      if (estimate.speedup < kLeastGain && !numerical_fault(latest.evidence))
        return end(Verdict::kNoGain, estimate.high < 1 ? "it is slower" : "it is no faster");
      const Proof proof =
          prove_against(*best_, latest, demand_for(candidate.settings, request_->allowed));
      if (proof.fault) return end(Verdict::kUnsafe, *proof.fault);
      if (contest.new_runs.size() < kFewestPairs || estimate.low <= 1) continue;
      const double saved =
          mean_over(contest.old_runs, [](const TrialRun& run) { return seconds_of(run.took); }) -
          seconds_of(latest.took);
      if (!request_->goal && latest.evidence.stopped == 0 && saved < -kNotableOneOffSeconds)
        return end(Verdict::kNoGain,
                   "its steps are faster, but the job ends before that pays for its start");
      return end(Verdict::kKept, payback_of(contest));
    }
    return end(Verdict::kNoGain, "its gain is within the noise");
  }

  /// For another batch size, reaching the goal is the proof.
  [[nodiscard]] Proof prove_against(const Contender& reference, const TrialRun& run,
                                    Demand demand) const {
    if (request_->goal && demand == Demand::kFalling) return {};
    return prove(reference.runs.front()->evidence, reference.runs.back()->evidence, run.evidence,
                 demand);
  }

  void confirm() {
    Contest contest;
    while (contest.new_runs.size() < kFinalPairs ||
           (contest.estimate->low <= 1 && contest.new_runs.size() < kMostFinalPairs)) {
      if (!has_room_for(Arena::time_for(baseline_, baseline_) + Arena::time_for(*best_, *best_)) ||
          !arena_.add_pair(contest, baseline_, *best_))
        break;
    }
    const bool crashed = contest.failure != nullptr &&
                         contest.failure->outcome != Outcome::kInterrupted &&
                         arena_.left() > Duration{};
    // Each change has been held to its own demand, against those before it.
    const Demand demand = demand_for(best_->recipe.changes, changes::Level::kNumerics);
    result_.proof = prove_against(baseline_, *best_->runs.back(), demand);
    if (crashed) return withdraw(Verdict::kFailed, "in the final runs, " + contest.failure->reason);
    if (result_.proof.fault)
      return withdraw(Verdict::kUnsafe, "with all the changes, " + *result_.proof.fault);
    if (contest.estimate && contest.estimate->low <= 1 &&
        (contest.new_runs.size() >= kFinalPairs || contest.estimate->speedup < kLeastGain))
      return withdraw(Verdict::kNoGain, "new runs did not confirm its gain");

    result_.confirmed = contest.estimate.has_value();
    if (!result_.confirmed) {
      contest = {baseline_.runs, best_->runs};
      arena_.weigh(contest);
      result_.notes.emplace_back(
          "There was no time for new runs, so the figure is from those that chose the changes, and "
          "may flatter them.");
    }
    result_.estimate = contest.estimate;
    final_ = contest;
    const double one_off = one_off_of({baseline_.runs, best_->runs});
    if (one_off < kNotableOneOffSeconds || contest.estimate->speedup <= 1) return;
    result_.one_off_seconds = one_off;
    result_.pays_back_steps =
        steps_to_pay_back(one_off, *baseline_.runs.front(), contest.estimate->speedup);
  }

  void withdraw(Verdict verdict, const std::string& reason) {
    for (Trial& trial : result_.trials) {
      if (trial.verdict != Verdict::kKept) continue;
      trial.verdict = verdict;
      trial.reason = reason;
    }
    best_ = &baseline_;
    result_.proof = {};
    if (baseline_.runs.back()->run) diagnosis_ = diagnose::diagnose(*baseline_.runs.back()->run);
  }

  void note_speed(const Runs& runs, std::optional<double>& rate,
                  std::optional<double>& to_goal) const {
    if (std::ranges::all_of(runs,
                            [](const TrialRun* run) { return run->pace && run->pace->samples; }))
      rate = 1 / mean_over(runs, [](const TrialRun& run) {
               return run.pace->step_seconds / *run.pace->samples;
             });
    if (request_->goal)
      to_goal = mean_over(runs, [](const TrialRun& run) { return seconds_of(*run.goal_after); });
  }

  void conclude() {
    const bool changed = best_ != &baseline_;
    note_speed(changed ? final_.old_runs : baseline_.runs, result_.baseline_samples_per_second,
               result_.baseline_goal_seconds);
    note_speed(changed ? final_.new_runs : baseline_.runs, result_.best_samples_per_second,
               result_.best_goal_seconds);
    result_.recipe = best_->recipe;
    result_.advice = diagnosis_.findings;
    for (diagnose::Finding& finding : result_.advice) {
      const auto tried = std::ranges::find_if(result_.trials, [&](const Trial& trial) {
        return trial.candidate.finding == finding.id && trial.candidate.predicted &&
               trial.verdict != Verdict::kKept;
      });
      if (tried != result_.trials.end())
        finding.fix += {" (Tried as it stands: {}.)", {tried->reason}};
    }
    const Evidence& evidence = best_->runs.back()->evidence;
    const TrialRun& pilot = *baseline_.runs.front();
    const bool has_trainer = pilot.run && pilot.run->ranks.front().setup.has_hugging_face_trainer;
    for (const auto& [name, value] : best_->recipe.changes) {
      const auto site = evidence.applied.find(name);
      const std::string spelled = changes::spell_value(value);
      const auto argument = has_trainer ? changes::trainer_argument(name, spelled) : std::nullopt;
      result_.edits.push_back(
          {name, site == evidence.applied.end() ? std::nullopt : site->second,
           argument ? "TrainingArguments(..., " + *argument + ")"
                    : fmt::format(fmt::runtime(changes::setting_named(name).edit), spelled)});
    }
    if (!request_->goal && pilot.evidence.stopped > 0 &&
        pilot.run->ranks.front().stalls.saves.empty()) {
      result_.notes.push_back(
          fmt::format("Trials took {}, and met no checkpoint. What is rarer than that was not "
                      "measured; a larger --budget makes them longer.",
                      counted(result_.steps, "step")));
    }
  }

  const TuneRequest* request_;
  const Progress* progress_;
  Arena arena_;
  Contender baseline_;
  std::deque<Contender> contenders_;
  Contender* best_ = &baseline_;
  std::set<std::pair<changes::Settings, changes::Settings>> tried_;
  Contest final_;
  diagnose::Diagnosis diagnosis_;
  Tuning result_;
};

}  // namespace

Tuning tune(const TuneRequest& request, const Progress& progress) {
  return Search{request, progress}.run();
}

}  // namespace stoker::tune
