#include "report/storage.h"

#include <fmt/format.h>

#include "base/files.h"
#include "base/interruption.h"
#include "base/quantities.h"
#include "base/text.h"
#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "html/page.h"
#include "report/spelling.h"
#include "wire/folder.h"

namespace stoker::cli {
namespace {

struct StorageFlags {
  storage::Questions questions;
  std::string output;
  std::string order;
  std::string block;
  std::string time;
  std::string sample_size;
  std::string checkpoint;
  Words blocks{"128KiB", "1MiB", "8MiB"};
  Words limits;
  bool json = false;
};

storage::Questions questions_of(const StorageFlags& flags, const Words& job) {
  storage::Questions questions = flags.questions;
  questions.job = job;
  if (!job.empty() && !questions.ingest)
    throw Error{"a command is only for --ingest",
                "Add that, or use: stoker run --cold DIR -- COMMAND"};
  if (!flags.order.empty()) questions.shuffled = flags.order == "shuffled";
  if (!flags.block.empty()) questions.block_bytes = block_of(flags.block, "--block");
  if (!flags.time.empty())
    questions.time =
        std::max<Duration>(parse_duration(flags.time, "--time"), std::chrono::milliseconds{10});
  if (!flags.sample_size.empty())
    questions.sample_bytes = parse_bytes(flags.sample_size, "--sample-size");
  if (!flags.checkpoint.empty())
    questions.checkpoint_bytes =
        flags.checkpoint == "0"
            ? 0
            : std::llround(std::min(1e15, parse_bytes(flags.checkpoint, "--checkpoint")));
  for (const std::string& block : flags.blocks)
    questions.plan.blocks.push_back(block_of(block, "--blocks"));
  for (const std::string& limit : flags.limits)
    questions.plan.limits.push_back(limit_of(limit, "--limits"));
  return questions;
}

void keep_results(const report::Json& json, const std::filesystem::path& folder,
                  const std::filesystem::path& like) {
  write_whole(folder / storage::kResultName, report::json_text(json));
  write_whole(folder / "report.html",
              html::render({.app = "storage", .title = json["summary"], .data = json}));
  tell("The curves are in " + (folder / "report.html").string());
  if (wire::is_recording(like) && access(like.c_str(), W_OK) == 0)
    write_whole(like / storage::kResultName, report::json_text(json));
}

int test_storage(const StorageFlags& flags, const Words& job) {
  storage::Questions questions = questions_of(flags, job);
  std::filesystem::path folder;
  // Results stay out of the data, unless they are sent there.
  const bool keeps =
      !flags.output.empty() || !job.empty() || !storage::lies_in(kRunsFolder, questions.data);
  questions.results = [&] {
    return folder = folder.empty() ? results_folder(flags.output, "storage") : folder;
  };
  if (!flags.output.empty()) questions.results();
  if (!job.empty())
    tell_at_length(
        "The job is run once, with its data kept out of the cache, and gets SIGTERM when enough is "
        "measured.");
  Interruption::watch();
  const bool shows_readings = report::is_capable_terminal(STDERR_FILENO);
  const storage::Survey survey = storage::survey(
      questions,
      {.read =
           [&](const storage::Reading& cold, const storage::Reading& /*warm*/) {
             if (shows_readings)
               tell(fmt::format("stoker: {} with {}", spell_amount(cold.bytes_per_second, "B/s"),
                                counted(cold.readers, "reader")));
           },
       .tried =
           [](const storage::IngestTrial& trial) {
             tell("stoker: " + report::ingest_trial_text(trial));
           }});
  const report::Json json = report::storage_json(survey);
  print_warnings(survey.warnings);
  try {
    if (keeps) keep_results(json, questions.results(), questions.like);
  } catch (const Error& error) {
    print_warnings({{"not-saved", fmt::format("The results are not kept: {}.", error.what())}});
  }
  flags.json ? print_json(json)
             : print(STDOUT_FILENO, report::storage_text(survey, report::Style::of(STDOUT_FILENO)));
  return Interruption::status();
}

}  // namespace

Action add_storage(CLI::App& command) {
  const auto flags = std::make_shared<StorageFlags>();
  storage::Questions& questions = flags->questions;
  command.add_option("dir", questions.data, "The data set: its folder, or one file")
      ->required()
      ->type_name("DIR");
  CLI::Option* const like =
      command.add_option("--like", questions.like, "Say how many GPUs like this job's it feeds")
          ->type_name("RECORDING");
  command
      .add_option("--rate", questions.rate,
                  "Or GPUs that each take this: samples a second, or bytes as in 500MB/s")
      ->type_name("RATE")
      ->excludes(like);
  command.add_option("--gpus", questions.gpus, "How many are to be fed (default: 1)")
      ->check(CLI::Range(1, 100'000).description(""))
      ->type_name("N");
  command
      .add_option("--sample-size", flags->sample_size,
                  "Default: one file, or what the recorded job read")
      ->type_name("SIZE");
  command
      .add_option("--readers", questions.readers,
                  "How many at once (default: 1,2,4,... until more do not help)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(1, 1024).description(""))
      ->type_name("N,...");
  command.add_option("--order", flags->order, "Default: small files shuffled, shards sequential")
      ->transform(CLI::IsMember({"shuffled", "sequential"}, CLI::ignore_case));
  command
      .add_option("--block", flags->block, "One read (default: 1MiB; 128KiB in shuffled shards)")
      ->type_name("SIZE");
  command.add_option("--time", flags->time, "Of each reading (default: 1s; of a job, 3s)")
      ->type_name("TIME");
  command
      .add_option("--checkpoint", flags->checkpoint,
                  "The size to write and fsync, or 0 (default: the job's, or 256MB)")
      ->type_name("SIZE");
  command
      .add_option("--scratch", questions.plan.scratch,
                  "Where to write (default: DIR). Nothing is left there")
      ->type_name("DIR");
  CLI::Option* const ingest =
      command.add_flag("--ingest", questions.ingest,
                       "Find the fastest copy that costs reading, or -- COMMAND, under 2%");
  command.add_option("--blocks", flags->blocks, "Its writes (default: 128KiB,1MiB,8MiB)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("SIZE,...")
      ->needs(ingest);
  command.add_option("--limits", flags->limits, "Its rates (default: none, then halved)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("RATE,...")
      ->needs(ingest);
  command
      .add_option("-o,--output", flags->output,
                  "A new folder for the results (default: one under ./stoker-runs)")
      ->type_name("DIR");
  add_json(command, flags->json);
  return [flags](const Words& job) { return test_storage(*flags, job); };
}

}  // namespace stoker::cli
