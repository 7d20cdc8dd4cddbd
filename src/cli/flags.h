#pragma once

// Flags that mean the same in every command that has them.

#include <CLI/CLI.hpp>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analysis/run.h"
#include "tune/goal.h"

namespace stoker::cli {

/// What to read, and which part of it.
struct InputFlags {
  std::vector<std::string> paths;
  std::string ranks;
  std::string steps;
};

struct GoalFlags {
  std::string metric;
  std::string target;
};

void add_goal(CLI::App& command, GoalFlags& flags);
std::optional<tune::Goal> goal_of(const GoalFlags& flags);

/// Throws `Error` if there is none. `usage` is what comes before the job's words.
void require_job(const std::vector<std::string>& job, std::string_view usage);

/// `output`, which has to be new or empty, or else a new folder under ./stoker-runs.
std::filesystem::path results_folder(const std::string& output, std::string_view label);

void add_input(CLI::App& command, InputFlags& flags);
/// Only --ranks and --steps.
void add_selection(CLI::App& command, InputFlags& flags);
void add_price(CLI::App& command, std::optional<std::string>& price);
/// How often the GPUs are sampled.
void add_interval(CLI::App& command, std::string& interval);
Duration interval_of(const std::string& typed);
/// The size of one read or write, and a rate of bytes. `flag` is named in the `Error`.
std::int64_t block_of(const std::string& typed, const char* flag);
double limit_of(const std::string& typed, const char* flag);
void add_json(CLI::App& command, bool& json);

/// The paths given, or else the latest recording under ./stoker-runs.
std::vector<std::filesystem::path> inputs_or_latest(const std::vector<std::string>& paths);

/// Throws `Error` if the ranks or the steps are not spelled as they should be.
analysis::Request request_for(const InputFlags& flags, std::vector<std::string> views);

/// Throws `Error` if a result written to `output` would replace a file of another kind. A file
/// that is empty, or has one of these endings, may be replaced.
void check_replaceable(const std::filesystem::path& output,
                       std::initializer_list<std::string_view> endings);

}  // namespace stoker::cli
