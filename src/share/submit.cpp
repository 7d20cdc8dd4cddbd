#include <fmt/ranges.h>
#include <sys/stat.h>

#include <thread>

#include "base/environment.h"
#include "base/fence_variables.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/utf8.h"
#include "launch/recording.h"
#include "monitor/watch.h"
#include "share/local.h"
#include "share/queue.h"
#include "share/survey.h"

namespace stoker::sharing {
namespace {

constexpr std::size_t kLongestQueuedCommand = 1000;
/// A context may be larger than the room that is left for it.
constexpr double kToleratedOverrun = 1.05;

Survey survey_here() {
  try {
    return {};
  } catch (const Error& error) {
    throw Error{error.what(), std::string{error.next_action()} + " For a cluster, add --on slurm."};
  }
}

class Submitter {
 public:
  Submitter(const Submission& submission, const SubmitObserver& observer)
      : submission_(&submission), observer_(&observer) {
    const std::string command =
        fmt::format("{}", fmt::join(without_secrets(submission.words), " "));
    std::error_code ignored;
    job_ = {.uid = geteuid(),
            .user = devices::user_name(geteuid()),
            .command = printable(command.substr(0, kLongestQueuedCommand)),
            .directory = valid_utf8(std::filesystem::current_path(ignored).string()),
            .ask = submission.ask,
            .priority = submission.priority,
            .submitted = monitor::unix_seconds(),
            .submitter = devices::status_of(getpid()).value_or(devices::ProcessStatus{}).id};
    quotas_ = queue_.quotas();
    check_possible(job_, survey_.devices({}), quotas_);
    const Queue::Turn turn{queue_};
    file_ = queue_.add(job_);
    queue_.tidy();
  }

  launch::Ending run() {
    observer_->queued(job_);
    if (!wait()) return end({.signal = SIGTERM});
    observer_->starts(job_);
    try {
      return end(launch::run_job(command(), {.period = std::chrono::seconds{1},
                                             .started = [&](int pid) { note_process(pid); },
                                             .tick = [&] { look_around(); }}));
    } catch (const launch::CannotStart& error) {
      end({.exit_code = error.status()});
      throw;
    }
  }

 private:
  /// Nothing if the job was cancelled.
  std::optional<Decision> ask_for_turn() {
    try {
      quotas_ = queue_.quotas();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // While the file is being edited, the last quotas hold.
    }
    const Queue::Turn turn{queue_};
    futimens(file_.get(), nullptr);
    const std::vector<QueuedJob> jobs = queue_.jobs(false);
    const auto own = std::ranges::find(jobs, job_.id, &QueuedJob::id);
    if (own == jobs.end())
      throw Error{fmt::format("the file of job {} was removed from the queue", job_.id),
                  "Submit it again."};
    if (own->is_cancelled) return std::nullopt;
    Decision decision =
        schedule(jobs, survey_.devices(jobs), quotas_, monitor::unix_seconds())[job_.id];
    if (decision.grants.empty()) return decision;
    job_.started = monitor::unix_seconds();
    if (!queue_.update(job_.id, {{"started", *job_.started},
                                 {"borrows", decision.borrows},
                                 {"grants", grants_json(decision.grants)}}))
      throw Error{"cannot write in the queue: " + errno_text(errno), "Make room there."};
    return decision;
  }

  bool wait() {
    while (const std::optional<Decision> decision = ask_for_turn()) {
      if (!decision->grants.empty()) {
        job_.state = JobState::kRunning;
        job_.grants = decision->grants;
        job_.borrows = decision->borrows;
        return true;
      }
      if (std::exchange(job_.reason, decision->reason) != decision->reason) observer_->waits(job_);
      // Each look reads every job's file, so those far back look seldom.
      const auto place = static_cast<std::int64_t>(std::min<std::size_t>(decision->place, 200));
      std::this_thread::sleep_for(std::chrono::milliseconds{200 + (50 * place)});
    }
    return false;
  }

  [[nodiscard]] launch::Command command() const {
    launch::Command command{
        submission_->words, {{kJobVariable, job_mark(job_)}}, submission_->stdout_to_stderr};
    std::string& visible = command.environment["CUDA_VISIBLE_DEVICES"];
    for (const Grant& grant : job_.grants) visible += (visible.empty() ? "" : ",") + grant.uuid;
    if (!job_.ask.is_whole())
      add_fence(command, job_.grants.front().bytes, queue_.file_of(job_.id, ".memory"));
    return command;
  }

  void note_process(int pid) {
    job_.process = devices::status_of(pid).value_or(devices::ProcessStatus{}).id;
    static_cast<void>(
        queue_.update(job_.id, {{"process", {job_.process.pid, job_.process.started}}}));
    if (const auto own = queue_.job(job_.id); own && own->is_cancelled) kill(pid, SIGTERM);
  }

  void look_around() {
    if (job_.ask.is_whole() || job_.used_bytes) return;
    const Grant& own = job_.grants.front();
    for (Device& device : survey_.devices({job_})) {
      if (device.uuid != own.uuid || device.used_by[job_.id] <= kToleratedOverrun * own.bytes)
        continue;
      job_.used_bytes = device.used_by[job_.id];
      observer_->overruns(job_);
    }
  }

  /// How crowded its GPU was, and how long the same command last took alone.
  void weigh_sharing(double started, double ended) {
    double shared_seconds = 0;
    std::optional<double> alone;
    for (const QueuedJob& other : queue_.jobs(true)) {
      if (other.id == job_.id || !other.started) continue;
      const double until = other.is_live() ? ended : other.ended.value_or(other.exited.value_or(0));
      if (std::ranges::count(other.grants, job_.grants.front().uuid, &Grant::uuid) > 0)
        shared_seconds += std::max(0.0, std::min(until, ended) - std::max(*other.started, started));
      if (other.state == JobState::kDone && other.uid == job_.uid &&
          other.command == job_.command && other.directory == job_.directory &&
          other.mean_sharers < 1.05 && until > *other.started)
        alone = until - *other.started;
    }
    job_.mean_sharers = 1 + (shared_seconds / std::max(ended - started, 1e-3));
    if (alone && job_.exit_status == 0 && job_.mean_sharers >= 1.05)
      job_.slowdown = (ended - started) / *alone;
  }

  /// Whether processes that the job left behind still hold its file. Helpers get a moment to go.
  bool is_outlived() {
    file_.close();
    for (int looks = 0; looks < 25; ++looks) {
      if (const auto own = queue_.job(job_.id); !own || !own->is_live()) return false;
      std::this_thread::sleep_for(std::chrono::milliseconds{20});
    }
    return true;
  }

  launch::Ending end(const launch::Ending& ending) {
    const double now = monitor::unix_seconds();
    nlohmann::json fields = nlohmann::json::object();
    if (job_.started) {
      job_.exit_status = ending.shell_status();
      weigh_sharing(*job_.started, now);
      fields["exited"] = now;
      fields["exit_status"] = job_.exit_status;
      fields["mean_sharers"] = job_.mean_sharers;
      if (job_.slowdown) fields["slowdown"] = job_.slowdown;
    }
    static_cast<void>(queue_.update(job_.id, fields));
    if (!is_outlived()) {
      static_cast<void>(queue_.update(job_.id, {{"ended", now}}));
      queue_.close(job_.id);
    }
    observer_->ended(queue_.job(job_.id).value_or(job_));
    return ending;
  }

  const Submission* submission_;
  const SubmitObserver* observer_;
  Survey survey_ = survey_here();
  Queue queue_{true};
  Quotas quotas_;
  QueuedJob job_;
  FileDescriptor file_;  // The job inherits it, so that its share outlives us.
};

}  // namespace

bool add_fence(launch::Command& command, double limit, const std::string& ledger) {
  const std::string library = launch::private_folder() / "libstoker_fence.so";
  // The loader splits LD_PRELOAD at these.
  if (contains_any(library, {" ", ":"}) || access(library.c_str(), R_OK) != 0) return false;
  const std::string others = variable("LD_PRELOAD");
  command.environment["LD_PRELOAD"] = others + (others.empty() ? "" : ":") + library;
  command.environment[kFenceLimitVariable] = fmt::format("{}", limit);
  command.environment[kFenceLedgerVariable] = ledger;
  return true;
}

launch::Ending submit_here(const Submission& submission, const SubmitObserver& observer) {
  return Submitter{submission, observer}.run();
}

}  // namespace stoker::sharing
