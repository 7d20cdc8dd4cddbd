#pragma once

// One fresh process of the user's job, which changes none of their files.

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "changes/recipe.h"
#include "compare/measured_run.h"
#include "tune/evidence.h"
#include "tune/goal.h"

namespace stoker::tune {

/// Takes a line that says what is going on.
using Progress = std::function<void(const std::string&)>;

/// When a trial has seen enough. With neither `turns` nor `time`, it runs to the job's end.
struct Length {
  std::size_t turns = 0;
  Duration time{};  ///< Of training. It may take three times that, for the next two.
  std::size_t least_turns = 0;
  bool epochs = false;  ///< Goes on into the second.
};

struct TrialPlan {
  std::vector<std::string> command;
  changes::Recipe recipe;
  Length length;
  Duration timeout{};
  std::optional<Goal> goal;
  std::optional<NumberPattern> throughput;
  std::optional<double> memory_limit_bytes;  ///< For its largest process.
};

enum class Outcome : std::uint8_t { kDone, kCrashed, kOutOfMemory, kTimedOut, kInterrupted };

struct TrialRun {
  Outcome outcome = Outcome::kDone;
  std::string reason;  ///< Unless it is done.
  std::filesystem::path output;
  Duration took{};
  Evidence evidence;
  double peak_memory_bytes = 0;
  std::optional<Duration> goal_after;
  std::vector<double> rates;  ///< That it printed.
  bool printed_nan = false;
  /// These two are there if steps were recorded.
  std::optional<compare::MeasuredRun> pace;
  std::shared_ptr<const replay::ReplayedRun> run;
};

/// `folder` is new, and keeps the trial's output and recording. Throws `Error` if it cannot start.
TrialRun run_trial(const TrialPlan& plan, const std::filesystem::path& folder);

}  // namespace stoker::tune
