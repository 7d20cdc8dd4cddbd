#pragma once

// What `top`, `usage`, `queue` and the server's API answer.

#include <optional>
#include <string>
#include <vector>

#include "diagnose/bill.h"
#include "monitor/history.h"
#include "monitor/watch.h"
#include "report/json_values.h"
#include "report/terminal/style.h"
#include "share/job.h"
#include "usage/account.h"

namespace stoker::report {

/// Of one host, or of a fleet's.
Json top_json(const std::vector<monitor::Snapshot>& hosts);
Json series_json(const std::vector<monitor::GpuSeries>& all);

/// In Prometheus's text format.
std::string metrics_text(const monitor::Snapshot& snapshot);

Json usage_json(const usage::Account& account, const std::optional<diagnose::Price>& price);
std::string usage_text(const usage::Account& account, const std::optional<diagnose::Price>& price,
                       const Style& style);

Json queued_job_json(const sharing::QueuedJob& job);
Json queue_json(const std::vector<sharing::QueuedJob>& jobs);
std::string queue_text(const std::vector<sharing::QueuedJob>& jobs, const Style& style);
/// What a job that starts has got, and how much of that is enforced.
std::string grant_text(const sharing::QueuedJob& job, bool is_fenced);
/// Empty for a job that had its GPU to itself.
std::string sharing_text(const sharing::QueuedJob& job);

/// "power", "heat" and "hardware", as far as they hold.
std::vector<std::string> throttle_reasons(const devices::Throttling& throttling);

}  // namespace stoker::report
