#include <fmt/ranges.h>

#include "base/quantities.h"
#include "base/text.h"
#include "report/spelling.h"
#include "report/terminal/grid.h"
#include "report/terminal/text_layout.h"
#include "report/watching.h"

namespace stoker::report {
namespace {

using sharing::JobState;
using sharing::QueuedJob;

std::string granted_devices(const QueuedJob& job) {
  std::string text;
  for (const sharing::Grant& grant : job.grants) text += (text.empty() ? "" : ", ") + grant.label;
  return text;
}

std::optional<double> granted_bytes(const QueuedJob& job) {
  std::optional<double> bytes;
  for (const sharing::Grant& grant : job.grants) bytes = bytes.value_or(0) + grant.bytes;
  return bytes;
}

/// So many jobs one after another would have taken so many times as long.
std::optional<bool> sharing_paid(const QueuedJob& job) {
  return job.slowdown ? std::optional{job.slowdown < devices::times(job.mean_sharers, 0.95)}
                      : std::nullopt;
}

std::string remark_on(const QueuedJob& job) {
  if (job.state == JobState::kWaiting) {
    const std::string behind = job.place == 0 ? "" : " behind " + counted(job.place, "other");
    return job.reason.empty() ? "" : "waits" + behind + ": " + job.reason;
  }
  if (job.state == JobState::kRunning && job.exit_status)
    return "has ended, but left processes that keep its share";
  if (job.state == JobState::kRunning && job.used_bytes > devices::times(granted_bytes(job), 1.05))
    return fmt::format("takes {}, which is more than its share",
                       gibibytes(job.used_bytes.value_or(0)));
  return job.state == JobState::kRunning && job.borrows ? "borrows idle quota" : "";
}

}  // namespace

Json queued_job_json(const QueuedJob& job) {
  return {{"id", job.id},
          {"user", job.user},
          {"command", job.command},
          {"state", sharing::kJobStateNames[job.state]},
          {"reason", job.reason.empty() ? Json{} : Json(job.reason)},
          {"priority", job.priority},
          {"gpus", job.ask.memory_bytes ? Json{} : Json(job.ask.gpus)},
          {"memory_bytes", json_of(job.grants.empty() ? job.ask.memory_bytes : granted_bytes(job))},
          {"memory_used_bytes", json_of(job.used_bytes)},
          {"devices", array_of(job.grants, std::mem_fn(&sharing::Grant::uuid))},
          {"borrows", job.borrows},
          {"pid", job.process.pid > 0 ? Json(job.process.pid) : Json{}},
          {"submitted_unix_seconds", job.submitted},
          {"started_unix_seconds", json_of(job.started)},
          {"ended_unix_seconds", json_of(job.ended)},
          {"exit_status", json_of(job.exit_status)},
          {"mean_jobs_on_gpu", json_of(job.mean_sharers)},
          {"slowdown", json_of(job.slowdown)},
          {"sharing_paid", json_of(sharing_paid(job))}};
}

Json queue_json(const std::vector<QueuedJob>& jobs) {
  return {{"schema", kSchema}, {"jobs", array_of(jobs, queued_job_json)}};
}

std::string queue_text(const std::vector<QueuedJob>& jobs, const Style& style) {
  if (jobs.empty()) return "No job waits or runs.\n";
  Cells cells{{"Job", "User", "State", "For", "Asks", "On", "Command"}};
  std::string remarks;
  for (const QueuedJob& job : jobs) {
    const std::optional<double> until = job.is_live() ? monitor::unix_seconds() : job.ended;
    cells.push_back(
        {std::to_string(job.id), job.user, std::string{sharing::kJobStateNames[job.state]},
         until ? spell_seconds(std::round(*until - job.started.value_or(job.submitted))) : "",
         job.ask.memory_bytes ? gibibytes(*job.ask.memory_bytes)
                              : fmt::format("{:.3g} GPU", job.ask.gpus),
         granted_devices(job), brief_command(job.command)});
    if (const std::string remark = remark_on(job); !remark.empty())
      remarks += paragraph("   ", fmt::format("Job {} {}.", job.id, remark), style.width);
  }
  return grid(cells, "rllrrll", style) + (remarks.empty() ? "" : "\n") + remarks;
}

std::string grant_text(const QueuedJob& job, bool is_fenced) {
  const char* const borrowed = job.borrows ? ", on borrowed quota" : "";
  if (job.ask.is_whole())
    return fmt::format("job {} has {}{}.", job.id, granted_devices(job), borrowed);
  return fmt::format(
      "job {} has {} of {}{}. {} Compute time is advisory: jobs on a GPU take turns.", job.id,
      gibibytes(granted_bytes(job).value_or(0)), granted_devices(job), borrowed,
      is_fenced ? "Memory is enforced for all its CUDA allocations, with up to 512 MiB a process "
                  "set aside for the context, which no call asks for."
                : "Memory is not enforced, since stoker's library cannot be preloaded from where "
                  "it is installed.");
}

std::string sharing_text(const QueuedJob& job) {
  if (job.is_live())
    return fmt::format(
        "job {0} left processes running, and they keep its share. To end them: stoker cancel {0}",
        job.id);
  if (job.mean_sharers.value_or(1) < 1.05) return "";
  const std::string crowd =
      fmt::format("job {}'s GPU had {:.1f} jobs on average.", job.id, job.mean_sharers.value_or(1));
  if (!job.slowdown)
    return crowd +
           " Its slowdown is unknown: that takes a whole run of this command alone, and one "
           "shared.";
  return fmt::format("{} It took {} as long as its last run alone, so sharing {}.", crowd,
                     spell_factor(*job.slowdown),
                     sharing_paid(job) == true
                         ? "paid"
                         : "did not pay: one after another would have been as fast");
}

}  // namespace stoker::report
