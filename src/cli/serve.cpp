#include <fmt/chrono.h>

#include "base/environment.h"
#include "base/interruption.h"
#include "base/quantities.h"
#include "base/text.h"
#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "html/dashboard.h"
#include "monitor/service.h"

namespace stoker::cli {
namespace {

struct ServeFlags {
  std::string listen = "127.0.0.1:9740";
  std::string token;
  std::string policy;
  std::string history;
  std::string prometheus;
  std::string interval = "1s";
  std::string keep = "400 days";
  std::optional<std::string> price;
  bool dry_run = false;
  bool json = false;
};

http::Address address_of(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const std::string_view digits = text.substr(colon + 1);
  const std::optional<int> port = leading_number<int>(digits);
  if (!port || std::to_string(*port) != digits || *port < 0 || *port > 65535)
    throw Error{fmt::format("--listen {} has no port", text), "Write it like 127.0.0.1:9740"};
  std::string host{text.substr(0, colon == std::string_view::npos ? 0 : colon)};
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  return {host.empty() ? "127.0.0.1" : host, *port};
}

void log_line(const std::string& text) {
  tell(fmt::format("{:%FT%TZ} {}", fmt::gmtime(std::time(nullptr)), text));
}

int serve(const ServeFlags& flags) {
  const http::Address address = address_of(flags.listen);
  const std::string token = flags.token.empty() ? variable("STOKER_TOKEN") : flags.token;
  std::vector<monitor::Policy> policies;
  if (!flags.policy.empty()) policies = monitor::read_policies(flags.policy);
  for (monitor::Policy& policy : policies) policy.dry_run = policy.dry_run || flags.dry_run;
  html::Dashboard::Sources sources{
      .history = flags.history.empty() ? monitor::default_history(true).string() : flags.history,
      .stale_seconds = 30 + (3 * seconds_of(interval_of(flags.interval)))};
  if (flags.price) sources.price = diagnose::parse_price(*flags.price);
  if (!flags.prometheus.empty()) static_cast<void>(sources.fleet.emplace(flags.prometheus).now());

  html::Dashboard dashboard{sources};
  const http::Server server{
      address, token, [&](const http::Request& request) { return dashboard.answer(request); }};
  std::optional<monitor::Service> service;
  if (!sources.fleet) {
    service.emplace(monitor::Service::Settings{.interval = interval_of(flags.interval),
                                               .history = sources.history,
                                               .keep = parse_duration(flags.keep, "--keep"),
                                               .policies = std::move(policies),
                                               .log = log_line});
    monitor::Snapshot first = service->sample();
    print_warnings(first.warnings);
    dashboard.publish(std::move(first));
  }
  Interruption::watch();
  if (flags.json) print_json({{"schema", report::kSchema}, {"url", server.url()}});
  tell(fmt::format("The dashboard is at {}{}", server.url(), token.empty() ? "" : "?token=..."));
  if (service) {
    tell("The history is in " + sources.history.string());
    service->run([&](monitor::Snapshot now) { dashboard.publish(std::move(now)); });
  }
  while (Interruption::sleep(kMaxEventLength)) {
  }
  return 0;
}

}  // namespace

Action add_serve(CLI::App& command) {
  const auto flags = std::make_shared<ServeFlags>();
  command.add_option("--listen", flags->listen, "Where (default: 127.0.0.1:9740)")
      ->type_name("HOST:PORT");
  command
      .add_option(
          "--token", flags->token,
          "What clients have to bring; needed off loopback. STOKER_TOKEN keeps it out of ps")
      ->type_name("SECRET");
  CLI::Option* const policy = command
                                  .add_option("--policy", flags->policy,
                                              "What to do about idle, hung and hot GPUs and quotas")
                                  ->type_name("FILE");
  command
      .add_flag("--dry-run", flags->dry_run, "Say which jobs the policies would end, and end none")
      ->needs(policy);
  CLI::Option* const history =
      command
          .add_option("--history", flags->history,
                      "The database (default: ~/.local/state/stoker/history.db)")
          ->type_name("FILE");
  command.add_option("--keep", flags->keep, "For how long (default: 400 days)")->type_name("TIME");
  command
      .add_option("--prometheus", flags->prometheus,
                  "Show the fleet that this server scrapes, in place of this host")
      ->type_name("URL")
      ->excludes(policy, history);
  add_interval(command, flags->interval);
  add_price(command, flags->price);
  add_json(command, flags->json);
  return [flags](const Words& /*job*/) { return serve(*flags); };
}

}  // namespace stoker::cli
