#include "html/dashboard.h"

#include "base/host.h"
#include "base/quantities.h"
#include "html/page.h"
#include "report/watching.h"
#include "share/local.h"

namespace stoker::html {
namespace {

double since_of(const http::Request& request) {
  const auto given = request.query.find("since");
  const double seconds =
      seconds_of(parse_duration(given == request.query.end() ? "24h" : given->second, "since"));
  return std::max(0.0, monitor::unix_seconds() - seconds);
}

http::Response as_json(const report::Json& json) {
  return {.type = "application/json", .body = report::json_text(json)};
}

}  // namespace

void Dashboard::publish(monitor::Snapshot snapshot) {
  const std::scoped_lock lock{mutex_};
  latest_ = std::move(snapshot);
}

monitor::Snapshot Dashboard::latest() {
  const std::scoped_lock lock{mutex_};
  if (monitor::unix_seconds() - latest_.at <= sources_.stale_seconds) return latest_;
  return {.at = latest_.at,
          .host = latest_.host,
          .warnings = {{"driver-hangs", "NVIDIA's driver has stopped answering. See dmesg."}}};
}

http::Response Dashboard::answer(const http::Request& request) {
  const auto& [history, fleet, price, stale_seconds] = sources_;
  const std::string& path = request.path;
  if (path == "/") {
    const std::string title = fleet ? "The fleet" : host_name();
    return {.type = http::kHtmlType,
            .body = render({.app = "dashboard",
                            .title = title,
                            .data = {{"title", title}, {"fleet", fleet.has_value()}},
                            .served = true})};
  }
  if (path == "/metrics" && !fleet)
    return {.type = "text/plain; version=0.0.4; charset=utf-8",
            .body = report::metrics_text(latest())};
  if (path == "/api/now")
    return as_json(report::top_json(fleet ? fleet->now() : std::vector{latest()}));
  if (path == "/api/queue" && !fleet) return as_json(report::queue_json(sharing::list_jobs(false)));
  if (path == "/api/history") {
    const double since = since_of(request);
    return as_json(
        report::series_json(fleet ? fleet->series(since) : monitor::read_series(history, since)));
  }
  if (path == "/api/usage") {
    const double since = since_of(request);
    return as_json(report::usage_json(
        fleet ? fleet->account(since) : monitor::read_history(history, since), price));
  }
  return {.status = 404,
          .body = "There are /, /metrics, and /api/ now, history, usage and queue.\n"};
}

}  // namespace stoker::html
