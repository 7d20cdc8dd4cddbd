#include "monitor/recorded_jobs.h"

#include <fmt/ranges.h>
#include <sys/stat.h>

#include <thread>
#include <utility>

#include "base/clock.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/utf8.h"
#include "diagnose/diagnosis.h"
#include "wire/environment.h"
#include "wire/folder.h"

namespace stoker::monitor {
namespace {

constexpr std::int64_t kDiscoverEveryNs = 3 * kSecondNs;
constexpr std::int64_t kDiagnoseEveryNs = 20 * kSecondNs;
constexpr std::size_t kMostFollowedFiles = 64;
constexpr std::size_t kLongestCommand = 1000;
constexpr std::size_t kStepsToDiagnose = 10;

std::optional<TopFinding> top_finding(const std::string& recording) {
  try {
    const diagnose::Diagnosis diagnosis = diagnose::diagnose(replay::read_run({recording}, {}));
    if (diagnosis.findings.empty()) return std::nullopt;
    const diagnose::Finding& first = diagnosis.findings.front();
    TopFinding finding{std::string{first.id}, first.title};
    if (first.predicted) finding.predicted_speedup = first.predicted->speedup;
    return finding;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace

std::string shown_command(int pid) {
  std::vector<std::string> words = devices::command_of(pid);
  // A process that has renamed itself has one word, with spaces in it.
  if (words.size() == 1) {
    const std::string line = std::exchange(words, {}).front().substr(0, kLongestCommand);
    for (std::string_view rest = line; !rest.empty(); rest = after(rest, " "))
      words.emplace_back(before(rest, " "));
  }
  return printable(
      fmt::format("{}", fmt::join(without_secrets(words), " ")).substr(0, kLongestCommand));
}

void RecordedJobs::adopt(int pid, const std::string& recording) {
  const std::optional<devices::ProcessStatus> status = devices::status_of(pid);
  struct stat folder{};
  // Anyone can set the variable, so it counts only for a folder of their own.
  if (!status || stat(recording.c_str(), &folder) != 0 || folder.st_uid != devices::uid_of(pid) ||
      devices::variable_of(status->parent, wire::kFolderVariable) == recording)
    return;
  by_recording_.try_emplace(
      recording,
      Followed{.job = {recording, pid, devices::user_name(folder.st_uid), shown_command(pid)},
               .process = status->id});
}

void RecordedJobs::discover() {
  std::map<int, int> looks;
  for (const int pid : devices::all_pids()) {
    looks[pid] = std::min(looks_[pid] + 1, 3);
    if (looks[pid] == 3) continue;
    const std::string recording = devices::variable_of(pid, wire::kFolderVariable);
    if (!recording.empty() && !by_recording_.contains(recording)) adopt(pid, recording);
  }
  looks_ = std::move(looks);
}

void RecordedJobs::follow(Followed& followed) {
  RecordedJob& job = followed.job;
  for (const std::filesystem::path& file : wire::event_files(job.recording)) {
    if (followed.files.size() < kMostFollowedFiles && std::filesystem::is_regular_file(file))
      followed.files.try_emplace(file, file);
  }
  job.progress.reset();
  for (auto& [path, file] : followed.files) {
    if (!file.has_ended()) file.update();
    const std::optional<analysis::Progress> own = file.progress();
    if (!own || file.has_ended()) continue;
    if (!job.progress) {
      job.progress = own;
    } else if (job.progress->samples_per_second) {
      *job.progress->samples_per_second += own->samples_per_second.value_or(0);
    }
  }
  job.steps_go_on = job.has_stalled = false;
  if (!job.progress) return;
  const double step = 1 / std::max(job.progress->steps_per_second, 1e-6);
  job.seconds_since_step =
      std::max(0.0, seconds_of(instant_at(now_ns()) - job.progress->last_step));
  job.steps_go_on = job.seconds_since_step < std::max(5.0, 3 * step);
  job.has_stalled = job.seconds_since_step > std::max(10.0, 10 * step);
}

void RecordedJobs::diagnose(Followed& followed) const {
  RecordedJob& job = followed.job;
  if (findings_ == Findings::kNone || !job.progress || job.progress->steps < kStepsToDiagnose)
    return;
  if (findings_ == Findings::kAtOnce) {
    job.finding = top_finding(job.recording);
  } else if (followed.diagnosis.valid()) {
    if (followed.diagnosis.wait_for(Duration{}) == std::future_status::ready)
      job.finding = followed.diagnosis.get();
  } else if (now_ns() >= followed.diagnose_at_ns) {
    // A longer recording takes longer to read, and changes its findings less.
    const auto age_ns =
        static_cast<std::int64_t>(static_cast<double>(job.progress->steps) * kSecondNs /
                                  std::max(job.progress->steps_per_second, 1e-3));
    followed.diagnose_at_ns = now_ns() + kDiagnoseEveryNs + (age_ns / 10);
    std::packaged_task<std::optional<TopFinding>(const std::string&)> task{top_finding};
    followed.diagnosis = task.get_future();
    std::thread{std::move(task), job.recording}.detach();
  }
}

std::vector<RecordedJob> RecordedJobs::sample() {
  if (now_ns() >= discover_at_ns_) {
    discover_at_ns_ = now_ns() + kDiscoverEveryNs;
    discover();
  }
  std::erase_if(by_recording_, [](const auto& entry) {
    const auto status = devices::status_of(entry.second.process.pid);
    return !status || status->id != entry.second.process;
  });
  std::vector<RecordedJob> jobs;
  jobs.reserve(by_recording_.size());
  for (auto& [recording, followed] : by_recording_) {
    try {
      follow(followed);
      diagnose(followed);
    } catch (const std::exception&) {
      followed.job.progress.reset();
    }
    jobs.push_back(followed.job);
  }
  return jobs;
}

}  // namespace stoker::monitor
