#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "compare/estimate.h"
#include "tune/candidates.h"
#include "tune/proof.h"
#include "tune/trial.h"

namespace stoker::tune {

struct TuneRequest {
  std::vector<std::string> command;
  std::filesystem::path folder;
  Duration budget{};
  bool budget_may_grow = false;  ///< For a job whose trials are too long for it.
  changes::Level allowed = changes::Level::kExact;
  std::optional<Goal> goal;
};

enum class Verdict : std::uint8_t { kKept, kNoGain, kUnsafe, kFailed, kLast = kFailed };
inline constexpr EnumMap<Verdict, std::string_view> kVerdictNames{
    {"kept", "no-gain", "unsafe", "failed"}};

/// A candidate, against all that had been kept before it.
struct Trial {
  Candidate candidate;
  Verdict verdict = Verdict::kNoGain;
  std::string reason;
  std::optional<compare::Estimate> estimate;
  std::filesystem::path output;
};

struct Edit {
  std::string change;
  std::optional<Site> where;
  std::string text;
};

struct Tuning {
  std::string directory;
  std::optional<double> baseline_samples_per_second;
  std::optional<double> best_samples_per_second;
  std::optional<double> baseline_goal_seconds;
  std::optional<double> best_goal_seconds;
  std::size_t steps = 0;  ///< Of a trial of the baseline.
  std::vector<Trial> trials;

  changes::Recipe recipe;
  std::filesystem::path recipe_file;
  std::optional<compare::Estimate> estimate;  ///< Nothing if nothing was kept.
  bool confirmed = false;                     ///< By runs that took no part in choosing.
  std::optional<double> one_off_seconds;      ///< What the changes add before the steady steps,
  std::optional<double>
      pays_back_steps;  ///< and after how many of the baseline's that is won back.
  Proof proof;
  std::vector<Edit> edits;

  std::vector<diagnose::Finding> advice;  ///< What is left, and has to be done in the job's code.
  std::vector<Candidate> not_allowed;
  std::vector<std::string> notes;
  bool interrupted = false;
};

/// Writes the recipe into the request's folder. Throws `Error` if the job fails as it is.
Tuning tune(const TuneRequest& request, const Progress& progress);

}  // namespace stoker::tune
