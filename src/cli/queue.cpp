// The commands `queue` and `cancel`.

#include <fmt/format.h>

#include "base/quantities.h"
#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "report/watching.h"
#include "share/local.h"

namespace stoker::cli {

Action add_queue(CLI::App& command) {
  struct Flags {
    bool all = false;
    bool json = false;
  };
  const auto flags = std::make_shared<Flags>();
  command.add_flag("--all", flags->all, "Also the jobs that ended in the last week");
  add_json(command, flags->json);
  return [flags](const Words& /*job*/) {
    const std::vector<sharing::QueuedJob> jobs = sharing::list_jobs(flags->all);
    flags->json ? print_json(report::queue_json(jobs))
                : print(STDOUT_FILENO, report::queue_text(jobs, report::Style::of(STDOUT_FILENO)));
    return 0;
  };
}

Action add_cancel(CLI::App& command) {
  struct Flags {
    std::vector<std::int64_t> ids;
    std::string grace = "10s";
    bool json = false;
  };
  const auto flags = std::make_shared<Flags>();
  command.add_option("id", flags->ids, "Your jobs, as stoker queue numbers them")
      ->required()
      ->type_name("ID");
  command.add_option("--grace", flags->grace, "From SIGTERM to SIGKILL (default: 10s)")
      ->type_name("TIME");
  add_json(command, flags->json);
  return [flags](const Words& /*job*/) {
    const double grace = seconds_of(parse_duration(flags->grace, "--grace"));
    std::vector<sharing::QueuedJob> jobs;
    jobs.reserve(flags->ids.size());
    for (const std::int64_t id : flags->ids) {
      const bool was_ours =
          jobs.emplace_back(sharing::cancel_here(id, grace)).state == sharing::JobState::kCancelled;
      tell(fmt::format("Job {} {}.", id, was_ours ? "is cancelled" : "had already ended"));
    }
    if (flags->json) print_json(report::queue_json(jobs));
    return 0;
  };
}

}  // namespace stoker::cli
