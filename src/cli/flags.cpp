#include "cli/flags.h"

#include "base/files.h"
#include "base/quantities.h"
#include "base/text.h"
#include "import/files/discover.h"

namespace stoker::cli {

void add_goal(CLI::App& command, GoalFlags& flags) {
  CLI::Option* const metric = command
                                  .add_option("--metric", flags.metric,
                                              "Go by the time to a quality: a name of "
                                              "stoker.metric or, in a trial, how the job prints it")
                                  ->type_name("REGEX");
  metric->needs(
      command.add_option("--target", flags.target, "The value to reach, as 0.9 or '<=0.5'")
          ->type_name("X")
          ->needs(metric));
}

std::optional<tune::Goal> goal_of(const GoalFlags& flags) {
  if (flags.metric.empty()) return std::nullopt;
  return tune::Goal{flags.metric, flags.target};
}

void require_job(const std::vector<std::string>& job, std::string_view usage) {
  if (job.empty())
    throw Error{"no command was given",
                "Put it after two dashes: stoker " + std::string{usage} + " -- python train.py"};
}

std::filesystem::path results_folder(const std::string& output, std::string_view label) {
  if (output.empty()) return new_run_folder(label);
  std::error_code error;
  std::filesystem::create_directories(output, error);
  if (error || !std::filesystem::is_empty(output)) {
    throw Error{error ? "cannot make " + output + ": " + error.message() : output + " is not empty",
                "Name a new folder with -o, or leave -o out to get one under stoker-runs/."};
  }
  return output;
}

void add_input(CLI::App& command, InputFlags& flags) {
  command.add_option("path", flags.paths, "What to read (default: the latest under ./stoker-runs)")
      ->type_name("PATH");
  add_selection(command, flags);
}

void add_selection(CLI::App& command, InputFlags& flags) {
  command.add_option("--ranks", flags.ranks, "Only these ranks, such as 0,2,4-7")
      ->type_name("LIST");
  command
      .add_option("--steps", flags.steps, "Only these steps, counted from 0, such as 3 or 10-20")
      ->type_name("RANGE");
}

void add_price(CLI::App& command, std::optional<std::string>& price) {
  command
      .add_option("--price", price,
                  "What an hour of one GPU costs, or of a host without any, as 2.50 or '2.50 EUR'")
      ->type_name("PER_GPU_HOUR");
}

void add_interval(CLI::App& command, std::string& interval) {
  command.add_option("--interval", interval, "From one sample to the next (default: 1s)")
      ->type_name("TIME");
}

Duration interval_of(const std::string& typed) {
  const Duration interval = parse_duration(typed, "--interval");
  if (interval < std::chrono::milliseconds{50} || interval > std::chrono::hours{1})
    throw Error{"--interval " + typed + " is out of range", "Give one from 0.05s to 1h."};
  return interval;
}

std::int64_t block_of(const std::string& typed, const char* flag) {
  const double bytes = parse_bytes(typed, flag);
  if (bytes < 512 || bytes > (256 << 20))
    throw Error{std::string{flag} + " " + typed + " is out of range",
                "Give a size from 512B to 256MiB."};
  // "128KB" means 128KiB here, since a disk takes only whole pages at once.
  const double binary = bytes * std::pow(1.024, std::floor(std::log10(bytes) / 3));
  return std::llround(std::fmod(bytes, 1000) == 0 && !contains(ascii_lower(typed), "i") ? binary
                                                                                        : bytes);
}

double limit_of(const std::string& typed, const char* flag) {
  const double rate = parse_bytes(typed, flag);
  if (rate < 1000)
    throw Error{std::string{flag} + " " + typed + " is under a kilobyte a second",
                "Give its unit, as in 200MB/s."};
  return rate;
}

void add_json(CLI::App& command, bool& json) {
  command.add_flag("--json", json, "Print one JSON object");
}

std::vector<std::filesystem::path> inputs_or_latest(const std::vector<std::string>& paths) {
  if (!paths.empty()) return {paths.begin(), paths.end()};
  if (const auto latest = import::latest_recording(kRunsFolder)) return {*latest};
  throw Error{std::string{"no path was given, and there is no recording in ./"} + kRunsFolder,
              "Name a trace or a recording, or record a job with: stoker run -- python train.py"};
}

analysis::Request request_for(const InputFlags& flags, std::vector<std::string> views) {
  analysis::Request request{.views = std::move(views)};
  if (!flags.ranks.empty()) {
    const auto ranks = analysis::Selection::parse(flags.ranks);
    if (!ranks)
      throw Error{"--ranks " + flags.ranks + " is not a list of ranks",
                  "Write it like 3, 0-7 or 0,2,4-6."};
    request.ranks = *ranks;
  }
  if (!flags.steps.empty()) {
    const auto steps = analysis::Selection::parse(flags.steps);
    if (!steps || !steps->is_one_range()) {
      throw Error{"--steps " + flags.steps + " is not one range of steps",
                  "Write it like 3, 10-20 or 10-. Both ends count, and the first step is 0."};
    }
    request.steps = *steps;
  }
  return request;
}

void check_replaceable(const std::filesystem::path& output,
                       std::initializer_list<std::string_view> endings) {
  std::error_code ignored;
  if (!std::filesystem::exists(output, ignored)) return;
  if (std::filesystem::is_regular_file(output) &&
      (std::filesystem::is_empty(output) ||
       is_one_of(ascii_lower(output.extension().string()), endings)))
    return;
  throw Error{output.string() + " exists, and is not an earlier result of this kind",
              "Name another file with -o, ending in " + std::string{*endings.begin()}};
}

}  // namespace stoker::cli
