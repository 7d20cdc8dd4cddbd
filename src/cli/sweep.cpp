#include <fmt/format.h>

#include "base/files.h"
#include "base/interruption.h"
#include "base/quantities.h"
#include "base/text.h"
#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "html/page.h"
#include "report/sweeps.h"
#include "tune/layer.h"
#include "tune/sweep.h"

namespace stoker::cli {
namespace {

// Half precision can overflow only once the weights have grown.
constexpr std::size_t kLeastCellTurns = 50;
constexpr std::int64_t kFirstAutomaticBatch = 8;

struct SweepFlags {
  std::string output;
  Words batches;
  Words precisions{"fp32"};
  std::string time = "5s";
  std::string timeout = "15m";
  std::string memory;
  std::string throughput;
  GoalFlags goal;
  Words prices;
  std::string on = "local";
  Words slurm;
  Words show;
  bool json = false;
};

void read_grid(const SweepFlags& flags, const Words& job, tune::SweepRequest& request) {
  if (flags.batches.empty())
    throw Error{"--batch is missing", "Give sizes, as in --batch 16,32,64, or --batch auto."};
  for (const std::string& typed : flags.batches) {
    request.doubles = request.doubles || ascii_lower(typed) == "auto";
    std::int64_t batch = 0;
    if (ascii_lower(typed) == "auto") continue;
    if (!CLI::detail::lexical_cast(typed, batch) || batch < 1 ||
        batch > changes::setting_named("batch").most)
      throw Error{"--batch " + typed + " is no batch size",
                  "Write it like 16,32,64, or auto, or 64,auto to start at 64."};
    if (std::ranges::count(request.batches, batch) == 0) request.batches.push_back(batch);
  }
  if (request.doubles) request.batches.resize(1, kFirstAutomaticBatch);
  const bool is_filled_in = contains(shell_command(job), "{precision}");
  for (const std::string& typed : flags.precisions) {
    const std::string name = is_filled_in ? typed : ascii_lower(typed);
    if (is_filled_in ? name.empty() || contains(name, "/")
                     : !is_one_of(name, {"fp32", "tf32", "bf16", "fp16", "fp8"})) {
      throw Error{"--precision " + typed + " is not known",
                  "There are fp32, tf32, bf16, fp16 and fp8. For the job's own words, put "
                  "{precision} in its command."};
    }
    if (std::ranges::count(request.precisions, name) == 0) request.precisions.push_back(name);
  }
}

tune::SweepRequest request_of(const SweepFlags& flags, const Words& job) {
  require_job(job, "sweep --batch 16,32,64");
  tune::SweepRequest request{.plan = {.command = job,
                                      .timeout = parse_duration(flags.timeout, "--timeout"),
                                      .goal = goal_of(flags.goal)}};
  read_grid(flags, job, request);
  tune::TrialPlan& plan = request.plan;
  if (!plan.goal)
    plan.length = {.time = parse_duration(flags.time, "--time"), .least_turns = kLeastCellTurns};
  if (!flags.throughput.empty()) plan.throughput.emplace(flags.throughput, "--throughput");
  if (!flags.memory.empty()) plan.memory_limit_bytes = parse_bytes(flags.memory, "--memory");
  for (const auto& [flag, value] : {std::pair{"--time", flags.time},
                                    {"--timeout", flags.timeout},
                                    {"--memory", flags.memory},
                                    {"--throughput", flags.throughput},
                                    {"--metric", flags.goal.metric},
                                    {"--target", flags.goal.target}}) {
    if (!value.empty()) request.flags.push_back(fmt::format("{}={}", flag, value));
  }
  tune::refuse_launchers(job.front());
  if (flags.on == "slurm") request.slurm = flags.slurm;
  const bool resumes =
      std::filesystem::exists(std::filesystem::path{flags.output} / tune::kSweepFile) &&
      !flags.output.empty();
  request.folder =
      resumes ? std::filesystem::path{flags.output} : results_folder(flags.output, "sweep");
  return request;
}

int run_sweep(const SweepFlags& flags, const Words& job) {
  std::vector<report::PricedSweep> sweeps(std::max<std::size_t>(flags.show.size(), 1));
  if (flags.prices.size() > 1 && flags.prices.size() != sweeps.size())
    throw Error{"there are not as many prices as sweeps", "Give --price once, or once for each."};
  for (std::size_t i = 0; i < sweeps.size() && !flags.prices.empty(); ++i)
    sweeps[i].price = diagnose::parse_price(flags.prices[i % flags.prices.size()]).amount;

  std::filesystem::path page;
  if (flags.show.empty()) {
    const tune::SweepRequest request = request_of(flags, job);
    Interruption::watch();
    tell_at_length(tune::kLayerLimits);
    sweeps.front().path = request.folder.string();
    sweeps.front().table = tune::sweep(request, tell);
    page = request.folder / "sweep.html";
    if (Interruption::happened())
      tell("Interrupted. To resume, add: -o " + shell_word(request.folder.string()));
  } else {
    for (std::size_t i = 0; i < sweeps.size(); ++i) {
      sweeps[i].path = flags.show[i];
      sweeps[i].table = tune::read_sweep(flags.show[i]);
    }
    if (!flags.output.empty()) check_replaceable(flags.output, {".html", ".htm"});
    page = flags.output.empty() ? new_run_folder("sweeps") / "sweep.html"
                                : std::filesystem::path{flags.output};
  }
  report::Json json = report::sweeps_json(sweeps);
  write_whole(page, html::render({.app = "sweep", .title = json["summary"], .data = json}));
  json["page"] = page.string();
  flags.json ? print_json(json)
             : print(STDOUT_FILENO, report::sweeps_text(sweeps, report::Style::of(STDOUT_FILENO)));
  tell("The curves are in " + page.string());
  return Interruption::status();
}

}  // namespace

Action add_sweep(CLI::App& command) {
  const auto flags = std::make_shared<SweepFlags>();
  const auto list = [&](const char* name, Words& values, const char* help) {
    return command.add_option(name, values, help)->allow_extra_args(false);
  };
  command
      .add_option("-o,--output", flags->output,
                  "A new folder, or that of a sweep to resume; with --show, an HTML file")
      ->type_name("DIR");
  CLI::Option* const batch = list("--batch", flags->batches,
                                  "Sizes, or auto to double until one does not run. It fills "
                                  "{batch} in the command, or else sets the DataLoaders'")
                                 ->delimiter(',')
                                 ->type_name("LIST");
  list("--precision", flags->precisions,
       "Of fp32 (the default), tf32, bf16, fp16 and fp8; or any words, to fill {precision}")
      ->delimiter(',')
      ->type_name("LIST");
  command.add_option("--time", flags->time, "How long a cell trains (default: 5s)")
      ->type_name("TIME");
  command.add_option("--timeout", flags->timeout, "When a cell has failed (default: 15m)")
      ->type_name("TIME");
  command.add_option("--memory", flags->memory, "A cell whose largest process takes more is oom")
      ->type_name("SIZE");
  command
      .add_option("--throughput", flags->throughput,
                  "Read samples a second from the job's output, as '([0-9.]+) images/s'")
      ->type_name("REGEX");
  add_goal(command, flags->goal);
  list("--price", flags->prices, "What one GPU costs for an hour; with --show, once for each sweep")
      ->type_name("PER_GPU_HOUR");
  command.add_option("--on", flags->on, "Where the cells run (default: local)")
      ->transform(CLI::IsMember({"local", "slurm"}, CLI::ignore_case));
  list("--slurm", flags->slurm, "An option for sbatch, as --slurm=--gpus=1; may be repeated")
      ->type_name("OPTION");
  command.add_option("--show", flags->show, "Run nothing, and show these sweeps together")
      ->type_name("DIR")
      ->excludes(batch);
  add_json(command, flags->json);
  return [flags](const Words& job) { return run_sweep(*flags, job); };
}

}  // namespace stoker::cli
