#include "base/interruption.h"
#include "base/quantities.h"
#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "report/tuning.h"
#include "tune/layer.h"

namespace stoker::cli {
namespace {

struct TuneFlags {
  std::string output;
  std::string budget;
  std::string allow = "exact";
  GoalFlags goal;
  bool json = false;
};

int run_tuning(const TuneFlags& flags, const Words& job) {
  require_job(job, "tune");
  tune::TuneRequest request{
      .command = job,
      .budget = parse_duration(flags.budget.empty() ? "5m" : flags.budget, "--budget"),
      .budget_may_grow = flags.budget.empty(),
      .goal = goal_of(flags.goal)};
  for (const changes::Level level : kEvery<changes::Level>) {
    if (changes::kLevelNames[level] == flags.allow) request.allowed = level;
  }
  tune::refuse_launchers(job.front());
  request.folder = results_folder(flags.output, "tune");
  Interruption::watch();
  tell_at_length(tune::kLayerLimits);
  const tune::Tuning tuning = tune::tune(request, tell);
  if (flags.json) {
    print_json(report::tuning_json(tuning));
  } else {
    tell("");
    print(STDOUT_FILENO, report::tuning_text(tuning, job, report::Style::of(STDOUT_FILENO)));
  }
  return Interruption::status();
}

}  // namespace

Action add_tune(CLI::App& command) {
  const auto flags = std::make_shared<TuneFlags>();
  command
      .add_option("-o,--output", flags->output,
                  "A new folder for the recipe and the trials (default: one under ./stoker-runs)")
      ->type_name("DIR");
  command
      .add_option("--budget", flags->budget,
                  "How long all the trials may take (default: 5m, and more for long ones)")
      ->type_name("TIME");
  command
      .add_option("--allow", flags->allow,
                  "exact keeps the samples and the maths (the default); numerics may change "
                  "rounding; batch also the batch size")
      ->transform(CLI::IsMember({"exact", "numerics", "batch"}, CLI::ignore_case));
  add_goal(command, flags->goal);
  add_json(command, flags->json);
  return [flags](const Words& job) { return run_tuning(*flags, job); };
}

}  // namespace stoker::cli
