// The command line: flags in, one command called, errors out.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <filesystem>
#include <new>
#include <sstream>

#include "base/enum_map.h"
#include "base/file_descriptor.h"
#include "base/interruption.h"
#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/vocabulary.h"
#include "launch/job.h"
#include "report/terminal/text_layout.h"

namespace stoker::cli {
namespace {

constexpr int kWrongUsageOrInput = 2;

/// How a command is given a job. Only a shell's completion script gives `kWordsAfterDashes`.
enum class Takes : std::uint8_t {
  kNoJob,
  kJob,
  kJobAfterDashes,
  kWordsAfterDashes,
  kLast = kWordsAfterDashes
};
constexpr EnumMap<Takes, std::string_view> kUsageEndings{
    {"", " -- COMMAND...", " [-- COMMAND...]", ""}};

struct Entry {
  const char* name;
  const char* summary;
  const char* example;
  Action (*add)(CLI::App&);
  Takes takes = Takes::kNoJob;
};

constexpr std::array kCommands{
    Entry{"run", "Record a job, then explain where its time went", "-- python train.py --epochs 1",
          add_run, Takes::kJob},
    Entry{"analyze", "Explain a recording, a trace or a folder of ranks",
          "traces/ --view kernels --steps 2-5", add_analyze},
    Entry{"report", "Write the answer and its timeline as one HTML file", "traces/ -o report.html",
          add_report},
    Entry{"compare", "Say whether a change made the job faster, and what moved",
          "before/ after/ --fail-if-slower 5", add_compare},
    Entry{"tune", "Try the fixes without editing the job, and prove them",
          "--budget 10m -- python train.py", add_tune, Takes::kJob},
    Entry{"sweep", "Measure batch sizes and precisions",
          "--batch 32,64,128 --precision fp32,bf16 -- python train.py", add_sweep,
          Takes::kJobAfterDashes},
    Entry{"score", "Give the time to accuracy of MLPerf logs or recordings", "results/bert/",
          add_score},
    Entry{"top", "Show what each GPU is doing, and for whom", "--once", add_top},
    Entry{"serve", "Keep a history of the GPUs, with a dashboard, metrics and policies",
          "--price 2.50 --policy policy.toml", add_serve},
    Entry{"usage", "Give GPU hours, idle hours, energy and cost", "gpu-log.csv --price 2.50",
          add_usage},
    Entry{"submit", "Run a job on whole GPUs or a part of one, in its turn",
          "--gpus 0.5 -- python train.py", add_submit, Takes::kJob},
    Entry{"queue", "List the jobs that wait and run", "--all", add_queue},
    Entry{"cancel", "Take a job of yours off the queue", "12", add_cancel},
    Entry{"storage", "Measure whether a data set's storage can feed the GPUs",
          "/data/train --rate 2000 --gpus 8", add_storage, Takes::kJobAfterDashes},
    Entry{"stage", "Copy a data set to a local disk without slowing training",
          "/nfs/imagenet /scratch/imagenet --limit 200MB/s", add_stage, Takes::kJobAfterDashes},
    Entry{"export", "Write a recording or a trace for another tool",
          "traces/ --to perfetto -o run.pftrace", add_export},
    Entry{"explain", "Say how a finding is found and predicted, its fix and its risk", "data-wait",
          add_explain},
    Entry{"doctor", "Say what works on this machine, and how to mend the rest",
          "--python .venv/bin/python", add_doctor},
    Entry{"completion", "Print the script that lets a shell complete commands and flags", "bash",
          add_completion, Takes::kWordsAfterDashes},
};

/// Takes the job's words off `words`, so that no parser splits, expands or claims any of them. They
/// follow "--" or, without it, begin at the first word that is not one of our flags.
Words take_job(Words& words, const CLI::App& command, Takes takes) {
  if (takes == Takes::kNoJob) return {};
  auto word = words.begin() + 1;
  while (word != words.end() && *word != "--" && (word->starts_with('-') || takes != Takes::kJob)) {
    const CLI::Option* const option = command.get_option_no_throw(*word);
    const bool takes_value = word->starts_with('-') && option != nullptr &&
                             option->get_items_expected_min() > 0 && word + 1 != words.end();
    word += takes_value ? 2 : 1;
  }
  Words job{word != words.end() && *word == "--" ? word + 1 : word, words.end()};
  words.erase(word, words.end());
  return job;
}

int dispatch(Words words) {
  if (!words.empty() && words.front() == "help") {
    words = words.size() > 1 ? Words{words[1], "--help"} : Words{"--help"};
  }
  CLI::App app{"stoker finds out why training is slow and GPUs sit idle.", "stoker"};
  app.set_version_flag("--version", "stoker " STOKER_VERSION);
  app.require_subcommand(0, 1);
  app.formatter(std::make_shared<HelpFormatter>());
  app.get_formatter()->enable_footer_formatting(false);
  std::vector<Action> actions;  // They own what the flags are read into.
  actions.reserve(kCommands.size());
  const Action* action = nullptr;
  Words job;
  for (const Entry& entry : kCommands) {
    CLI::App& command = *app.add_subcommand(entry.name, entry.summary);
    actions.push_back(entry.add(command));
    const std::string footer = command.get_footer();
    command.footer(fmt::format("{}{}Example: stoker {} {}", footer, footer.empty() ? "" : "\n",
                               entry.name, entry.example));
    command.usage(usage_line(command, kUsageEndings[entry.takes]));
    if (words.empty() || !command.check_name(words.front())) continue;
    action = &actions.back();
    job = take_job(words, command, entry.takes);
  }
  app.usage("Usage: stoker SUBCOMMAND [OPTIONS]");
  app.footer("Start with: stoker run -- python train.py");
  try {
    app.parse(Words{words.rbegin(), words.rend()});
  } catch (const CLI::Success& asked_for_help) {
    std::ostringstream text;
    app.exit(asked_for_help, text);
    print(STDOUT_FILENO, text.str());
    return 0;
  } catch (const CLI::ParseError& error) {
    throw usage_error(app, words, error);
  }
  if (action != nullptr) return (*action)(job);
  write_all(STDERR_FILENO, app.help());
  return kWrongUsageOrInput;
}

int fail(const Error& error, int status) {
  write_all(STDERR_FILENO, report::error_text(error, report::Style::of(STDERR_FILENO)));
  return Interruption::happened() ? Interruption::status() : status;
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
  } catch (const std::filesystem::filesystem_error& error) {
    return fail({"cannot use " + error.path1().string() + ": " + error.code().message(),
                 "Check that it exists, and its permissions and room, or name another place."},
                kWrongUsageOrInput);
  } catch (const std::bad_alloc&) {
    return fail({"out of memory", "Allow more, or analyse fewer files at a time."},
                kWrongUsageOrInput);
  } catch (const std::exception& error) {
    return fail({error.what(), "If the input is sound, this is a fault in stoker."},
                kWrongUsageOrInput);
  }
}
