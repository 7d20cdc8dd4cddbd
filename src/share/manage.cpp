// Looking at the queue, and taking a job off it.

#include <fmt/format.h>

#include <thread>

#include "monitor/watch.h"
#include "share/local.h"
#include "share/queue.h"
#include "share/survey.h"

namespace stoker::sharing {
namespace {

/// The file is its user's to write, so nothing in it leads to another user's process.
void signal_job(const QueuedJob& job, int signal) {
  const std::string mark = job_mark(job);
  for (const int pid : devices::all_pids()) {
    const std::optional<devices::ProcessStatus> status = devices::status_of(pid);
    if (!status || pid == getpid() || devices::uid_of(pid) != job.uid) continue;
    const bool waits = !job.started && status->id == job.submitter;
    if (!waits && status->id != job.process && devices::variable_of(pid, kJobVariable) != mark)
      continue;
    devices::send_signal(status->id, signal);
    devices::send_signal(status->id, SIGCONT);
  }
}

}  // namespace

std::vector<QueuedJob> list_jobs(bool ended_too) {
  const Queue queue{false};
  std::vector<QueuedJob> jobs = queue.jobs(ended_too);
  if (std::ranges::none_of(jobs, &QueuedJob::is_live)) return jobs;
  std::vector<Device> devices;
  Quotas quotas;
  try {
    devices = Survey{}.devices(jobs);
    quotas = queue.quotas();
  } catch (const Error& error) {
    for (QueuedJob& job : jobs)
      job.reason = job.state == JobState::kWaiting
                       ? fmt::format("the reason is unknown, since {}", error.what())
                       : "";
    return jobs;
  }
  auto decisions = schedule(jobs, devices, quotas, monitor::unix_seconds());
  for (QueuedJob& job : jobs) {
    job.reason =
        decisions[job.id].grants.empty() ? decisions[job.id].reason : "it is about to start";
    job.place = decisions[job.id].place;
    for (const Device& device : devices) {
      if (const auto used = device.used_by.find(job.id); used != device.used_by.end())
        job.used_bytes = job.used_bytes.value_or(0) + used->second;
    }
  }
  return jobs;
}

QueuedJob cancel_here(std::int64_t id, double grace_seconds) {
  const Queue queue{false};
  std::optional<QueuedJob> job = queue.job(id);
  if (!job) throw Error{fmt::format("there is no job {}", id), "See: stoker queue"};
  if (job->uid != geteuid() && geteuid() != 0)
    throw Error{fmt::format("job {} is {}'s", id, job->user), "Only they and root can cancel it."};
  if (!job->is_live()) return *job;
  {
    const Queue::Turn turn{queue};
    static_cast<void>(queue.update(id, {{"cancelled", true}}));
    job = queue.job(id).value_or(*job);
  }
  signal_job(*job, SIGTERM);
  const double deadline = monitor::unix_seconds() + grace_seconds;
  while ((job = queue.job(id).value_or(QueuedJob{.state = JobState::kCancelled}))->is_live()) {
    if (monitor::unix_seconds() > deadline + 10) {
      throw Error{fmt::format("job {} still runs after SIGKILL", id),
                  "It may hang in the driver, or its stoker submit is suspended. See: stoker top"};
    }
    if (monitor::unix_seconds() > deadline) signal_job(*job, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
  }
  return *job;
}

}  // namespace stoker::sharing
