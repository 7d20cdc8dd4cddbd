// The command line: flags in, one command called, errors out.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <limits>
#include <new>

#include "analysis/views/view.h"
#include "base/file_descriptor.h"
#include "base/text.h"
#include "changes/question.h"
#include "cli/commands.h"
#include "launch/job.h"
#include "report/terminal/text_layout.h"
#include "wire/environment.h"

namespace stoker::cli {
namespace {

constexpr int kWrongUsageOrInput = 2;

void add_price(CLI::App& command, std::optional<std::string>& price) {
  command
      .add_option("--price", price,
                  "What one GPU costs for an hour: shows what the run and its idle time cost")
      ->type_name("PER_GPU_HOUR");
}

CLI::App* add_run(CLI::App& app, RunFlags& flags) {
  CLI::App* run = app.add_subcommand("run", "Record a job, then explain where its time went");
  run->usage("Usage: stoker run [OPTIONS] -- COMMAND...");
  run->footer("Example: stoker run -- python train.py --epochs 1");
  run->add_option("-o,--output", flags.output,
                  "A new folder for the recording (default: one under ./stoker-runs)")
      ->type_name("DIR");
  run->add_option(
         "--detail", flags.detail,
         "When to trace the GPU: in windows spread over the run (the default), all the time, "
         "as requested by cudaProfilerStart and cudaProfilerStop, or none")
      ->transform(CLI::IsMember(std::vector<std::string>{wire::kDetailNames.values.begin(),
                                                         wire::kDetailNames.values.end()},
                                CLI::ignore_case));
  add_price(*run, flags.price);
  run->add_flag("--json", flags.json,
                "Print the answer as JSON on stdout, and the job's stdout on stderr");
  run->add_flag("--no-live", flags.no_live, "Show no progress line while the job runs");
  return run;
}

void add_input(CLI::App& command, InputFlags& flags) {
  command.add_option("path", flags.paths, "What to read (default: the latest under ./stoker-runs)")
      ->type_name("PATH");
  command.add_option("--ranks", flags.ranks, "Only these ranks, such as 0,2,4-7")
      ->type_name("LIST");
  command
      .add_option("--steps", flags.steps, "Only these steps, counted from 0, such as 3 or 10-20")
      ->type_name("RANGE");
}

CLI::App* add_export(CLI::App& app, ExportFlags& flags) {
  CLI::App* command = app.add_subcommand("export", "Write a recording or a trace for another tool");
  command->footer("Example: stoker export traces/ --to perfetto -o run.pftrace");
  add_input(*command, flags.input);
  command->add_option("--to", flags.format, "The format")
      ->required()
      ->transform(CLI::IsMember({"perfetto", "sqlite", "csv"}, CLI::ignore_case));
  command
      ->add_option("-o,--output", flags.output,
                   "The file to write; for csv, a .csv file or a folder")
      ->required()
      ->type_name("OUT");
  command->add_option("--table", flags.table, "Which table a .csv file gets (default: events)")
      ->type_name("NAME");
  command->add_flag("--json", flags.json, "Print one JSON object that lists the files");
  return command;
}

CLI::App* add_analyze(CLI::App& app, AnalyzeFlags& flags) {
  CLI::App* analyze =
      app.add_subcommand("analyze", "Explain a recording, a trace or a folder of ranks");
  analyze->alias("analyse");
  std::string footer = "Views:\n";
  for (const analysis::ViewEntry& view : analysis::all_views())
    footer += fmt::format("  {:<14}{}\n", view.name, view.summary);
  analyze->footer(footer + "\nExample: stoker analyze traces/ --view kernels --steps 2-5");
  add_input(*analyze, flags.input);
  analyze->add_option("--view", flags.views, "Show these tables instead of the explanation, or all")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("NAME");
  analyze
      ->add_option("--top", flags.top,
                   "At most this many rows of each table (default: 20, and all in JSON)")
      ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""))
      ->type_name("N");
  analyze->add_flag("--all", flags.all, "Show every finding in full, also those worth under 2%");
  analyze
      ->add_option(
          "--what-if", flags.questions,
          fmt::format("Predict a change: {}. Commas join changes, and the flag may be repeated",
                      changes::kQuestionExamples))
      ->allow_extra_args(false)
      ->type_name("CHANGE");
  add_price(*analyze, flags.price);
  analyze->add_flag("--json", flags.json, "Print one JSON object");
  return analyze;
}

CLI::App* add_explain(CLI::App& app, ExplainFlags& flags) {
  CLI::App* explain = app.add_subcommand(
      "explain", "Say how a finding is found and predicted, its fix and its risk");
  explain->footer("Example: stoker explain data-wait");
  explain->add_option("id", flags.id, "The finding (default: list them all)")->type_name("ID");
  explain->add_flag("--json", flags.json, "Print one JSON object");
  return explain;
}

CLI::App* add_doctor(CLI::App& app, DoctorFlags& flags) {
  CLI::App* doctor =
      app.add_subcommand("doctor", "Say what works on this machine, and how to mend the rest");
  doctor->footer("Example: stoker doctor --python .venv/bin/python");
  doctor->add_option("--python", flags.python, "The job's interpreter (default: python3)")
      ->type_name("PATH");
  doctor->add_flag("--json", flags.json, "Print one JSON object");
  return doctor;
}

/// Takes the job's words off `words`, so that no parser splits, expands or claims any of them. They
/// follow "--" or, without it, begin at the first word that is not one of our flags.
std::vector<std::string> take_job(std::vector<std::string>& words) {
  if (words.empty() || words.front() != "run") return {};
  auto word = words.begin() + 1;
  while (word != words.end() && *word != "--" && word->starts_with('-')) {
    const bool takes_value =
        is_one_of(*word, {"-o", "--output", "--detail", "--price"}) && word + 1 != words.end();
    word += takes_value ? 2 : 1;
  }
  std::vector<std::string> job{word != words.end() && *word == "--" ? word + 1 : word, words.end()};
  words.erase(word, words.end());
  return job;
}

int dispatch(std::vector<std::string> words) {
  CLI::App app{"stoker finds out why training is slow and GPUs sit idle.", "stoker"};
  app.set_version_flag("--version", "stoker " STOKER_VERSION);
  app.footer("Start with: stoker run -- python train.py");
  app.require_subcommand(0, 1);
  app.get_formatter()->enable_footer_formatting(false);
  RunFlags run_flags{.command = take_job(words)};
  AnalyzeFlags analyze_flags;
  const CLI::App* run = add_run(app, run_flags);
  const CLI::App* analyze = add_analyze(app, analyze_flags);
  ExportFlags export_flags;
  const CLI::App* exporting = add_export(app, export_flags);
  ExplainFlags explain_flags;
  const CLI::App* explaining = add_explain(app, explain_flags);
  DoctorFlags doctor_flags;
  const CLI::App* doctor = add_doctor(app, doctor_flags);
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::Success& asked_for_help) {
    return app.exit(asked_for_help);
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> used = app.get_subcommands();
    if (used.empty())
      throw Error{error.what(),
                  "To record a job: stoker run -- COMMAND. For the rest: stoker --help"};
    throw Error{error.what(), "See: stoker " + used.front()->get_name() + " --help"};
  }
  if (run->parsed()) return run_command(run_flags);
  if (analyze->parsed()) return analyze_command(analyze_flags);
  if (exporting->parsed()) return export_command(export_flags);
  if (explaining->parsed()) return explain_command(explain_flags);
  if (doctor->parsed()) return doctor_command(doctor_flags);
  write_all(STDERR_FILENO, app.help());
  return kWrongUsageOrInput;
}

int fail(const Error& error, int status) {
  write_all(STDERR_FILENO, report::error_text(error, report::Style::of(STDERR_FILENO)));
  return status;
}

}  // namespace
}  // namespace stoker::cli

int main(int argc, char** argv) {
  using stoker::cli::fail;
  using stoker::cli::kWrongUsageOrInput;
  try {
    return stoker::cli::dispatch({argv + std::min(argc, 1), argv + argc});
  } catch (const stoker::launch::CannotStart& error) {
    return fail(error, error.status());
  } catch (const stoker::Error& error) {
    return fail(error, kWrongUsageOrInput);
  } catch (const std::bad_alloc&) {
    return fail({"out of memory", "Allow more, or analyse fewer files at a time."},
                kWrongUsageOrInput);
  } catch (const std::exception& error) {
    return fail({error.what(), "If the input is sound, this is a fault in stoker."},
                kWrongUsageOrInput);
  }
}
