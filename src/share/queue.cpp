#include "share/queue.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/environment.h"
#include "base/files.h"
#include "base/settings_file.h"
#include "base/text.h"
#include "monitor/watch.h"

namespace stoker::sharing {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Grant, uuid, label, bytes, gpus, unexplained_bytes)

namespace {

using Fields = nlohmann::json;

constexpr int kQueueFormat = 1;
constexpr const char* kMachineQueue = "/var/tmp/stoker-queue";
constexpr std::size_t kLargestJobFile = 1 << 18;
constexpr double kAsleepAfterSeconds = 60;
constexpr double kKeptSeconds = 7 * 86400;
constexpr std::int64_t kLargestId = 1'000'000'000'000;

template <typename Value>
std::optional<Value> field(const Fields& fields, const char* name) {
  return fields.contains(name) ? std::optional{fields[name].get<Value>()} : std::nullopt;
}

devices::ProcessId process_in(const Fields& fields, const char* name) {
  const auto [pid, started] = fields.value(name, std::pair<int, std::int64_t>{});
  return {pid, started};
}

QueuedJob job_of_fields(const Fields& fields, uid_t uid, bool is_held) {
  QueuedJob job{.uid = uid,
                .command = fields.at("command"),
                .directory = fields.at("directory"),
                .ask = {fields.at("gpus"), field<double>(fields, "memory_bytes")},
                .priority = std::clamp(fields.value("priority", 0), -100, 100),
                .submitted = fields.at("submitted"),
                .is_cancelled = fields.value("cancelled", false),
                .grants = fields.value("grants", std::vector<Grant>{}),
                .borrows = fields.value("borrows", false),
                .started = field<double>(fields, "started"),
                .ended = field<double>(fields, "ended"),
                .exited = field<double>(fields, "exited"),
                .exit_status = field<int>(fields, "exit_status"),
                .submitter = process_in(fields, "submitter"),
                .process = process_in(fields, "process"),
                .mean_sharers = field<double>(fields, "mean_sharers"),
                .slowdown = field<double>(fields, "slowdown")};
  job.ask.gpus = std::clamp(job.ask.gpus, 0.0, 1e6);
  // A job may close the file, and outlive its stoker submit.
  const std::optional<devices::ProcessStatus> process =
      is_held || job.ended ? std::nullopt : devices::status_of(job.process.pid);
  if (!job.ended && (is_held || (process && process->id == job.process &&
                                 devices::uid_of(job.process.pid) == uid))) {
    job.state = job.started ? JobState::kRunning : JobState::kWaiting;
  } else if (job.is_cancelled || !job.started) {
    job.state = JobState::kCancelled;
  } else if (job.exit_status) {
    job.state = job.exit_status == 0 ? JobState::kDone : JobState::kFailed;
  } else {
    job.state = JobState::kKilled;
  }
  return job;
}

/// Any user can put anything into the folder, so what is not a job's file is passed over.
std::optional<QueuedJob> read_job(const std::filesystem::path& path, std::int64_t id) {
  const FileDescriptor file{::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC)};
  struct stat status{};
  if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const bool is_held = flock(file.get(), LOCK_SH | LOCK_NB) != 0;
  fstat(file.get(), &status);
  std::string text(std::min(static_cast<std::size_t>(status.st_size), kLargestJobFile), '\0');
  text.resize(
      static_cast<std::size_t>(std::max<ssize_t>(0, ::read(file.get(), text.data(), text.size()))));
  Fields fields = Fields::object();
  for (const std::string_view line : lines_of(text)) {
    if (std::ranges::count(line, '[') + std::ranges::count(line, '{') > 2000) continue;
    if (const Fields more = Fields::parse(line, nullptr, false); more.is_object())
      fields.update(more);
  }
  try {
    QueuedJob job = job_of_fields(fields, status.st_uid, is_held);
    job.id = id;
    const auto submitter =
        job.state == JobState::kWaiting ? devices::status_of(job.submitter.pid) : std::nullopt;
    job.is_asleep =
        (submitter && submitter->id == job.submitter && submitter->is_stopped) ||
        monitor::unix_seconds() - static_cast<double>(status.st_mtime) > kAsleepAfterSeconds;
    return job;
  } catch (const Fields::exception&) {
    return std::nullopt;
  }
}

bool append_fields(int fd, const Fields& fields) {
  // After a line that a full disk cut short, this one still stands alone.
  return write_all(fd, "\n" + fields.dump(-1, ' ', true, Fields::error_handler_t::replace));
}

void read_quota(Quotas& quotas, const std::string& user, const toml::node& node) {
  const std::optional<double> gpus = node.is_string()
                                         ? leading_number<double>(node.value_or(std::string{}))
                                         : node.value<double>();
  if (!gpus || !(*gpus >= 0))
    throw fault_at(node, "a quota is a number of GPUs",
                   R"(Write it like alice = 2, and a name with a dot like "a.b" = 2)");
  if (ascii_lower(user) == "default") {
    quotas.of_others = gpus;
  } else {
    quotas.gpus[user] = *gpus;
  }
}

}  // namespace

nlohmann::json grants_json(const std::vector<Grant>& grants) { return grants; }

Queue::Queue(bool create) : folder_(variable("STOKER_QUEUE")) {
  folder_ = folder_.empty() ? kMachineQueue : std::filesystem::absolute(folder_);
  if (!create) return;
  // As in /tmp, all may add files, and only their owners remove them.
  if (mkdir(folder_.c_str(), 0700) == 0) chmod(folder_.c_str(), S_ISVTX | 0777);
  if (access(folder_.c_str(), W_OK) != 0) {
    throw Error{
        fmt::format("cannot write in the queue {}: {}", folder_.string(), errno_text(errno)),
        "Give it the mode 1777, or name another folder in STOKER_QUEUE."};
  }
}

Queue::Turn::Turn(const Queue& queue)
    : folder_(::open(queue.folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  // Suspended now, this process would hold up all others.
  sigset_t suspend;
  sigemptyset(&suspend);
  sigaddset(&suspend, SIGTSTP);
  pthread_sigmask(SIG_BLOCK, &suspend, &mask_);
  while (flock(folder_.get(), LOCK_EX) != 0) {
    if (errno == EINTR) continue;
    throw Error{
        fmt::format("cannot lock the queue {}: {}", queue.folder_.string(), errno_text(errno)),
        "Name a folder on a local disk in STOKER_QUEUE."};
  }
}

Queue::Turn::~Turn() {
  folder_.close();
  pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
}

std::filesystem::path Queue::file_of(std::int64_t id, std::string_view ending) const {
  return folder_ / fmt::format("{}{}", id, ending);
}

std::optional<QueuedJob> Queue::job(std::int64_t id) const {
  std::optional<QueuedJob> job = read_job(file_of(id, ".job"), id);
  if (!job) job = read_job(file_of(id, ".done"), id);
  if (job) job->user = devices::user_name(job->uid);
  return job;
}

std::vector<QueuedJob> Queue::jobs(bool ended_too) const {
  std::vector<QueuedJob> all;
  std::map<uid_t, std::string> names;
  for (const std::string& name : entries_of(folder_)) {
    const std::optional<std::int64_t> id = leading_number(name);
    if (!id || !(name.ends_with(".job") || (ended_too && name.ends_with(".done")))) continue;
    std::optional<QueuedJob> job = read_job(folder_ / name, *id);
    // It may have been closed since the folder was listed.
    if (!job && ended_too && name.ends_with(".job")) job = read_job(file_of(*id, ".done"), *id);
    if (!job || (!ended_too && !job->is_live())) continue;
    if (!names.contains(job->uid)) names[job->uid] = devices::user_name(job->uid);
    job->user = names[job->uid];
    all.push_back(std::move(*job));
  }
  std::ranges::sort(all, {}, &QueuedJob::id);
  all.erase(std::ranges::unique(all, {}, &QueuedJob::id).begin(), all.end());
  return all;
}

Quotas Queue::quotas() const {
  const std::filesystem::path path = folder_ / "queue.toml";
  struct stat folder{};
  struct stat file{};
  Quotas quotas;
  if (stat(folder_.c_str(), &folder) != 0 || lstat(path.c_str(), &file) != 0 ||
      (file.st_uid != 0 && file.st_uid != folder.st_uid))
    return quotas;
  const char* const example =
      "It has a line [quotas], then lines such as default = 1 and alice = 4.";
  const toml::table top = read_settings(path, example);
  for (const auto& [key, node] : top) {
    const std::string name = setting_name(key.str());
    if (name == "borrow" && node.is_boolean()) {
      quotas.borrow = node.value_or(true);
    } else if (name == "quotas" && node.is_table()) {
      for (const auto& [user, value] : *node.as_table()) {
        if (setting_name(user.str()) == "borrow" && value.is_boolean()) {
          quotas.borrow = value.value_or(true);
        } else {
          read_quota(quotas, std::string{user.str()}, value);
        }
      }
    } else {
      throw fault_at(node,
                     fmt::format("{} is neither [quotas] nor borrow = true or false", key.str()),
                     example);
    }
  }
  return quotas;
}

FileDescriptor Queue::add(QueuedJob& job) const {
  for (const std::string& name : entries_of(folder_)) {
    if (const auto id = leading_number(name); id < kLargestId)
      job.id = std::max(job.id, id.value_or(0));
  }
  const std::filesystem::path path = file_of(++job.id, ".job");
  FileDescriptor file{::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_EXCL, 0644)};
  Fields fields{{"format", kQueueFormat},
                {"command", job.command},
                {"directory", job.directory},
                {"gpus", job.ask.gpus},
                {"priority", job.priority},
                {"submitted", job.submitted},
                {"submitter", {job.submitter.pid, job.submitter.started}}};
  if (job.ask.memory_bytes) fields["memory_bytes"] = *job.ask.memory_bytes;
  if (!file || fchmod(file.get(), 0644) != 0 || flock(file.get(), LOCK_EX) != 0 ||
      !append_fields(file.get(), fields)) {
    const std::string cause = errno_text(errno);
    if (file) unlink(path.c_str());
    throw Error{fmt::format("cannot write {}: {}", path.string(), cause), "Make room there."};
  }
  return file;
}

bool Queue::update(std::int64_t id, const nlohmann::json& fields) const {
  const FileDescriptor file{::open(file_of(id, ".job").c_str(),
                                   O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)};
  return append_fields(file.get(), fields);
}

void Queue::close(std::int64_t id) const {
  std::error_code ignored;
  std::filesystem::rename(file_of(id, ".job"), file_of(id, ".done"), ignored);
  std::filesystem::remove(file_of(id, ".memory"), ignored);
}

void Queue::tidy() const {
  for (const std::string& name : entries_of(folder_)) {
    const std::optional<std::int64_t> id = leading_number(name);
    struct stat status{};
    if (!id || lstat((folder_ / name).c_str(), &status) != 0 || status.st_uid != geteuid())
      continue;
    if (name.ends_with(".done") &&
        monitor::unix_seconds() - static_cast<double>(status.st_mtime) > kKeptSeconds) {
      unlink((folder_ / name).c_str());
    } else if (name.ends_with(".job")) {
      if (const auto job = read_job(folder_ / name, *id); job && !job->is_live()) close(*id);
    }
  }
}

}  // namespace stoker::sharing
