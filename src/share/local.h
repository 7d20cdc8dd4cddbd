#pragma once

// Jobs on this machine's own queue. Everything here throws `Error`.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "launch/job.h"
#include "share/job.h"

namespace stoker::sharing {

struct Submission {
  std::vector<std::string> words;
  Ask ask;
  int priority = 0;
  bool stdout_to_stderr = false;
};

/// Each is given the job as it then is.
struct SubmitObserver {
  std::function<void(const QueuedJob&)> queued;
  std::function<void(const QueuedJob&)> waits;  ///< Whenever its reason changes.
  std::function<void(const QueuedJob&)> starts;
  std::function<void(const QueuedJob&)> overruns;  ///< Once, if it takes more than its share.
  std::function<void(const QueuedJob&)> ended;
};

/// Waits for the job's turn and runs it, as `launch::run_job` does.
launch::Ending submit_here(const Submission& submission, const SubmitObserver& observer);

/// With their reasons and their memory, if the driver answers.
std::vector<QueuedJob> list_jobs(bool ended_too);

/// Returns once the job has gone. What does not obey SIGTERM in time gets SIGKILL.
QueuedJob cancel_here(std::int64_t id, double grace_seconds);

/// Holds a command to `limit`: bytes, or a fraction of its GPU. False if that cannot be done.
bool add_fence(launch::Command& command, double limit, const std::string& ledger);

}  // namespace stoker::sharing
