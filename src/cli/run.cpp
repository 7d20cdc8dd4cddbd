#include <fmt/format.h>

#include <numeric>

#include <optional>

#include "base/file_descriptor.h"
#include "base/files.h"
#include "base/text.h"
#include "changes/recipe.h"
#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/live.h"
#include "launch/job.h"
#include "launch/machine_sampler.h"
#include "launch/recording.h"
#include "report/terminal/text_layout.h"
#include "storage/cold_keeper.h"
#include "wire/environment.h"
#include "wire/folder.h"

namespace stoker::cli {
namespace {

struct RunFlags {
  std::vector<std::string> command;
  std::string output;
  std::string recipe;
  std::string cold;
  std::string detail = "windows";
  bool json = false;
  bool no_live = false;
  std::optional<std::string> price;
};

void warn(const std::string& message) {
  write_all(STDERR_FILENO, "stoker: warning: " + printable(message) + "\n");
}

/// Nothing, after a warning, if the job will have to run unrecorded.
std::optional<launch::NewRecording> prepare(const RunFlags& flags) {
  try {
    return flags.output.empty() ? launch::NewRecording::inside(kRunsFolder, flags.command)
                                : launch::NewRecording::at(flags.output, flags.command);
  } catch (const std::system_error& error) {
    warn(fmt::format(
        "cannot record into {} ({}). The job runs unrecorded; choose another folder with -o.",
        flags.output.empty() ? kRunsFolder : flags.output, error.code().message()));
    return std::nullopt;
  }
}

/// True if it has warned.
bool warn_if_still_cached(const storage::ColdKeeper& keeper) {
  const double kept = keeper.most_kept().value_or(0);
  if (kept < 0.5) return false;
  warn(
      fmt::format("--cold cannot keep this data out of the cache: {:.0f}% stayed, as it does on "
                  "tmpfs or while a process maps it.",
                  100 * kept));
  return true;
}

void warn_if_not_read(const replay::ReplayedRun& run, const storage::ColdKeeper& keeper) {
  for (const analysis::RankSummary& rank : run.ranks) {
    if (!rank.usage || rank.usage->disk_bytes_by_epoch.size() < 2) continue;
    const std::vector<double>& epochs = rank.usage->disk_bytes_by_epoch;
    const double later = std::accumulate(epochs.begin() + 1, epochs.end(), 0.0) /
                         static_cast<double>(epochs.size() - 1);
    if (later < 0.02 * static_cast<double>(keeper.bytes()))
      warn(
          "--cold had little effect: epochs after the first read under 2% of that folder from "
          "storage. The job may map its files, keep them in memory, or read another folder.");
    return;
  }
}

launch::Ending record(const RunFlags& flags, launch::Command command,
                      const launch::NewRecording& recording,
                      std::optional<storage::ColdKeeper>& cold) {
  if (!recording.attach_to(command, wire::detail_named(flags.detail)))
    warn(
        "GPU activity goes unrecorded, as CUDA_INJECTION64_PATH names another tool. The job goes "
        "on.");
  std::optional<launch::MachineSampler> machine;
  LiveView live{recording.folder()};
  launch::Watcher watcher;
  watcher.started = [&](int pid) {
    machine.emplace(std::filesystem::absolute(recording.folder()), pid);
    if (cold) cold->start();
  };
  if (!flags.no_live && report::is_capable_terminal(STDERR_FILENO)) {
    watcher.tick = [&] { live.update(); };
    watcher.before_suspend = [&] { live.hide(); };
  }
  try {
    return launch::run_job(command, watcher);
  } catch (const launch::CannotStart& error) {
    if (recording.is_shared()) {
      recording.finish({.exit_code = error.status()});
    } else {
      recording.discard();
    }
    throw;
  }
}

/// Whatever goes wrong here, the job's exit status stands.
void explain(const RunFlags& flags, const diagnose::Wishes& wishes,
             const launch::NewRecording& recording, const launch::Ending& ending,
             const std::optional<storage::ColdKeeper>& cold) {
  recording.finish(ending);
  try {
    if (recording.is_shared() && !flags.json && !wire::read_folder(recording.folder()).outcome) {
      return print(STDERR_FILENO,
                   "stoker: the job's last node to end explains it. Or run: stoker analyze " +
                       shell_word(printable(recording.folder().string())) + "\n");
    }
    const replay::ReplayedRun run =
        replay::read_run({recording.folder()}, {.views = default_views(flags.json)});
    print(STDERR_FILENO, "\n");
    if (cold) warn_if_not_read(run, *cold);
    print_answer(run, wishes, flags.json, STDERR_FILENO);
  } catch (const std::exception& error) {
    warn(fmt::format("cannot explain the recording: {}", error.what()));
  }
}

void apply_recipe(std::filesystem::path file, launch::Command& command) {
  if (std::filesystem::is_directory(file)) file /= "stoker.toml";
  const changes::Recipe recipe = changes::read_recipe(file);
  if (recipe.changes.empty()) return tell("stoker: the recipe has no changes.");
  launch::add_hooks(command);
  command.environment[changes::kRecipeVariable] = changes::recipe_variable(recipe);
  tell("stoker: applying " + changes::spell_settings(recipe.changes));
}

int run_command(const RunFlags& flags) {
  require_job(flags.command, "run");
  diagnose::Wishes wishes;
  if (flags.price) wishes.price = diagnose::parse_price(*flags.price);
  launch::Command command{.words = flags.command, .stdout_to_stderr = flags.json};
  if (!flags.recipe.empty()) apply_recipe(flags.recipe, command);
  std::optional<storage::ColdKeeper> cold;
  if (!flags.cold.empty() && warn_if_still_cached(cold.emplace(flags.cold))) cold.reset();
  const std::optional<launch::NewRecording> recording = prepare(flags);
  if (!recording) launch::exit_like(launch::run_job(command, {}));

  const launch::Ending ending = record(flags, command, *recording, cold);
  if (cold) {
    cold->stop();
    warn_if_still_cached(*cold);
  }
  explain(flags, wishes, *recording, ending, cold);
  launch::exit_like(ending);
}

}  // namespace

Action add_run(CLI::App& command) {
  const auto flags = std::make_shared<RunFlags>();
  command
      .add_option("-o,--output", flags->output,
                  "A new folder for the recording (default: one under ./stoker-runs)")
      ->type_name("DIR");
  command
      .add_option(
          "--detail", flags->detail,
          "When to trace the GPU: in windows spread over the run (the default), all the time, "
          "as requested by cudaProfilerStart and cudaProfilerStop, or none")
      ->transform(CLI::IsMember(std::vector<std::string>{wire::kDetailNames.values.begin(),
                                                         wire::kDetailNames.values.end()},
                                CLI::ignore_case));
  command.add_option("--apply", flags->recipe, "Make the changes of a recipe from stoker tune")
      ->type_name("FILE");
  command
      .add_option("--cold", flags->cold,
                  "Keep this data out of the cache, as if it were too large for it")
      ->type_name("DIR");
  add_price(command, flags->price);
  command.add_flag("--json", flags->json,
                   "Print the answer as JSON on stdout, and the job's stdout on stderr");
  command.add_flag("--no-live", flags->no_live, "Show no progress line while the job runs");
  return [flags](const Words& job) {
    flags->command = job;
    return run_command(*flags);
  };
}

}  // namespace stoker::cli
