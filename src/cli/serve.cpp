#include <fmt/chrono.h>

#include "base/clock.h"
#include "base/environment.h"
#include "base/interruption.h"
#include "base/quantities.h"
#include "base/text.h"
#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "html/dashboard.h"
#include "monitor/responder.h"

namespace stoker::cli {
namespace {

constexpr std::int64_t kCommitEveryNs = 5 * kSecondNs;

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

class Sampler {
 public:
  Sampler(const ServeFlags& flags, const std::filesystem::path& file,
          std::vector<monitor::Policy> policies)
      : interval_(interval_of(flags.interval)), enforcer_(std::move(policies)) {
    if (watch_.fault()) throw Error{watch_.fault().value()};
    history_.emplace(file, seconds_of(parse_duration(flags.keep, "--keep")));
  }

  void sample(html::Dashboard& dashboard) {
    monitor::Snapshot snapshot = watch_.sample();
    // The time of a pause, as while the machine slept, is unknown.
    const Duration passed{now_ns() - sampled_ns_};
    const double seconds =
        seconds_of(passed > (3 * interval_) + std::chrono::seconds{2} ? interval_ : passed);
    if (sampled_ns_ == 0) print_warnings(snapshot.warnings);
    sampled_ns_ += passed.count();
    history_.value().add(snapshot, seconds);
    for (monitor::Incident& incident : enforcer_.check(snapshot, seconds))
      responder_.respond(std::move(incident));
    dashboard.publish(std::move(snapshot));
    if (now_ns() >= commit_at_ns_) commit();
  }

  void run(html::Dashboard& dashboard) {
    for (std::int64_t next_ns = sampled_ns_ + interval_.count();
         Interruption::sleep(Duration{next_ns - now_ns()});
         next_ns = std::max(next_ns + interval_.count(), now_ns()))
      sample(dashboard);
    commit();
  }

 private:
  void commit() {
    commit_at_ns_ = now_ns() + kCommitEveryNs;
    try {
      history_.value().commit();
      if (std::exchange(is_failing_, false)) log_line("the history is written again.");
    } catch (const sqlite::Failure& failure) {
      if (!std::exchange(is_failing_, true))
        log_line(
            fmt::format("cannot write the history: {}. Samples wait in memory.", failure.what()));
    }
  }

  Duration interval_;
  monitor::Watch watch_{monitor::Findings::kNone};
  std::optional<monitor::HistoryWriter> history_;
  monitor::Enforcer enforcer_;
  monitor::Responder responder_{log_line};
  std::int64_t sampled_ns_ = 0;
  std::int64_t commit_at_ns_ = 0;
  bool is_failing_ = false;
};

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
  std::optional<Sampler> sampler;
  if (!sources.fleet)
    sampler.emplace(flags, sources.history, std::move(policies)).sample(dashboard);
  Interruption::watch();
  if (flags.json) print_json({{"schema", report::kSchema}, {"url", server.url()}});
  tell(fmt::format("The dashboard is at {}{}", server.url(), token.empty() ? "" : "?token=..."));
  if (sampler) {
    tell("The history is in " + sources.history.string());
    sampler->run(dashboard);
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
