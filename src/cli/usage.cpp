#include <fmt/format.h>

#include "base/quantities.h"
#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "monitor/fleet.h"
#include "report/watching.h"
#include "usage/logs.h"

namespace stoker::cli {
namespace {

struct UsageFlags {
  Words files;
  std::string since;
  std::string prometheus;
  std::string interval;
  usage::LogHints hints;
  std::optional<std::string> price;
  bool json = false;
};

usage::Account account_for(UsageFlags flags) {
  const auto since = [&](const std::string& usual) {
    const std::string& typed = flags.since.empty() ? usual : flags.since;
    return typed.empty() ? 0
                         : std::max(0.0, monitor::unix_seconds() -
                                             seconds_of(parse_duration(typed, "--since")));
  };
  if (!flags.prometheus.empty()) return monitor::Fleet{flags.prometheus}.account(since("7d"));
  if (flags.files.empty()) {
    const std::filesystem::path history = monitor::default_history(false);
    if (access(history.c_str(), F_OK) != 0) {
      throw Error{"there is no history in " + history.string(),
                  "Start stoker serve to keep one, or name logs of nvidia-smi."};
    }
    return monitor::read_history(history, since(""));
  }
  for (const std::string& file : flags.files) {
    if (access(file.c_str(), F_OK) != 0)
      throw Error{file + " does not exist",
                  "Name a history of stoker serve, or logs of nvidia-smi."};
  }
  if (std::ranges::any_of(flags.files, monitor::is_history)) {
    if (flags.files.size() > 1)
      throw Error{"a history is read alone",
                  "Name one at a time, or join hosts with --prometheus."};
    return monitor::read_history(flags.files[0], since(""));
  }
  if (!flags.since.empty())
    throw Error{"--since is for a history, and a log is read whole", "Leave it out."};
  if (!flags.interval.empty()) {
    flags.hints.interval_seconds = seconds_of(parse_duration(flags.interval, "--interval"));
    if (flags.hints.interval_seconds <= 0.0)
      throw Error{"--interval is zero", "Give one such as 1s."};
  }
  return usage::read_logs({flags.files.begin(), flags.files.end()}, flags.hints);
}

}  // namespace

Action add_usage(CLI::App& command) {
  const auto flags = std::make_shared<UsageFlags>();
  CLI::Option* const files =
      command
          .add_option("file", flags->files,
                      "Logs of nvidia-smi, or a history (default: that of stoker serve)")
          ->type_name("FILE");
  command.add_option("--history", flags->files, "The same, for a history")->type_name("FILE");
  command.add_option("--prometheus", flags->prometheus, "Read the fleet that this server scrapes")
      ->type_name("URL")
      ->excludes(files);
  command
      .add_option("--since", flags->since, "How far back, as in 30d (default: all; of a fleet, 7d)")
      ->type_name("TIME");
  command
      .add_option("--columns", flags->hints.columns, "For a log without a header: its --query-gpu")
      ->type_name("A,B,...");
  command
      .add_option("--interval", flags->interval,
                  "For a log without times: how often it was sampled")
      ->type_name("TIME");
  command.add_option("--gpus", flags->hints.gpus, "For a log that names no GPU: how many it is of")
      ->check(CLI::Range(1, 4096).description(""))
      ->type_name("N");
  command
      .add_option("--idle-below", flags->hints.idle_below,
                  "For a log: less utilization is idle (default: 5)")
      ->check(CLI::Range(0.0, 100.0).description(""))
      ->type_name("PERCENT");
  add_price(command, flags->price);
  add_json(command, flags->json);
  return [flags](const Words& /*job*/) {
    std::optional<diagnose::Price> price;
    if (flags->price) price = diagnose::parse_price(*flags->price);
    const usage::Account account = account_for(*flags);
    print_warnings(account.warnings);
    flags->json ? print_json(report::usage_json(account, price))
                : print(STDOUT_FILENO,
                        report::usage_text(account, price, report::Style::of(STDOUT_FILENO)));
    return 0;
  };
}

}  // namespace stoker::cli
