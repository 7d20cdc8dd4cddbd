#include <fmt/format.h>

#include "base/interruption.h"
#include "base/quantities.h"
#include "base/text.h"
#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "launch/job.h"
#include "report/storage.h"

namespace stoker::cli {
namespace {

constexpr std::size_t kProblemsShown = 10;

struct StageFlags {
  storage::StageRequest request{.threads = 8};
  std::string limit;
  std::string block = "4MiB";
  std::string capacity;
  bool json = false;
};

storage::Staging stage_with_bar(const StageFlags& flags) {
  storage::StageRequest request = flags.request;
  request.block_bytes = block_of(flags.block, "--block");
  if (!flags.limit.empty()) request.limit = limit_of(flags.limit, "--limit");
  if (!flags.capacity.empty()) request.capacity = parse_bytes(flags.capacity, "--capacity");
  const bool has_bar = report::is_capable_terminal(STDERR_FILENO);
  Interruption::watch();
  storage::Staging staging = storage::stage(
      request,
      [&](const storage::Staging& so_far) {
        if (has_bar)
          write_all(
              STDERR_FILENO,
              "\r" + report::staging_bar(so_far, report::Style::of(STDERR_FILENO)) + "\x1b[K");
      },
      [] { tell("stoker: waiting for another staging to the same place."); });
  if (has_bar) write_all(STDERR_FILENO, "\r\x1b[K");
  return staging;
}

int stage_data(const StageFlags& flags, const Words& job) {
  const storage::Staging staging = stage_with_bar(flags);
  print_warnings(staging.warnings);
  for (std::size_t i = 0; i < std::min(staging.problems.size(), kProblemsShown); ++i)
    tell(fmt::format("stoker: {}: {}", staging.problems[i].path, staging.problems[i].cause));
  tell_at_length(report::staging_text(staging));
  if (flags.json) print_json(report::staging_json(staging));
  if (Interruption::happened()) {
    tell("Interrupted. The same command goes on from here.");
    return Interruption::status();
  }
  if (!staging.is_complete)
    throw Error{"the copy is not whole: " + counted(staging.problems.size(), "problem"),
                "Mend that, and the same command goes on from here."};
  const std::string place = std::filesystem::absolute(staging.destination).lexically_normal();
  if (!job.empty())
    launch::exit_like(launch::run_job({job, {{"STOKER_DATA", place}}, flags.json}, {}));
  if (!flags.json) print(STDOUT_FILENO, place + "\n");
  return 0;
}

}  // namespace

Action add_stage(CLI::App& command) {
  const auto flags = std::make_shared<StageFlags>();
  storage::StageRequest& request = flags->request;
  command.add_option("source", request.source, "The data set: its folder, or one file")
      ->required()
      ->type_name("SOURCE");
  command.add_option("destination", request.destination, "The folder that is to hold the same")
      ->required()
      ->type_name("DESTINATION");
  command.add_option("--limit", flags->limit, "At most so fast, as in 200MB/s")->type_name("RATE");
  command
      .add_option("--protect", request.protect,
                  "Slow down while this running job's wait for data rises")
      ->type_name("RECORDING");
  command
      .add_option("--capacity", flags->capacity,
                  "Keep DESTINATION as a cache of data sets, of this size")
      ->type_name("SIZE");
  command.add_flag("--verify", request.verify,
                   "Compare every byte afterwards, and copy again what differs");
  command.add_flag("--follow-links", request.follow_links,
                   "Copy what symbolic links lead to, in place of the links");
  command.add_option("--block", flags->block, "One read or write (default: 4MiB)")
      ->type_name("SIZE");
  command.add_option("--threads", request.threads, "Files at once (default: 8)")
      ->check(CLI::Range(1, 256).description(""))
      ->type_name("N");
  add_json(command, flags->json);
  command.footer(
      "It prints the copy's path. A command after -- is then run with that in STOKER_DATA,\nand no "
      "cache drops the copy meanwhile.");
  return [flags](const Words& job) { return stage_data(*flags, job); };
}

}  // namespace stoker::cli
