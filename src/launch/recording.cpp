#include "launch/recording.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "base/clock.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/host.h"
#include "devices/cgroup.h"
#include "wire/crc32.h"
#include "wire/environment.h"
#include "wire/folder.h"

namespace stoker::launch {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxLabelBytes = 40;
// A recording without an end that is older than this was left by a killed job, not by another node.
// torchrun's nodes wait ten minutes for one another.
constexpr std::int64_t kLatestJoinNs = std::int64_t{15} * 60 * kSecondNs;
// Another node may be writing the manifest just now.
constexpr int kManifestAttempts = 20;
constexpr std::chrono::milliseconds kManifestPause{100};

fs::path hooks_folder() {
  const fs::path folder = private_folder() / "hooks";
  if (!fs::exists(folder / "sitecustomize.py")) {
    throw std::system_error{std::make_error_code(std::errc::no_such_file_or_directory),
                            folder.string()};
  }
  return folder;
}

/// "train" for "python -u train.py --epochs 3".
std::string label_of(const std::vector<std::string>& words) {
  auto word = std::ranges::find_if(words, [](const std::string& w) {
    return w == "-m" || w.ends_with(".py") || w.ends_with(".sh");
  });
  if (word != words.end() && *word == "-m") ++word;
  const fs::path named = word == words.end() ? words.front() : *word;
  const bool script = named.extension() == ".py" || named.extension() == ".sh";
  std::string label = (script ? named.stem() : named.filename()).string().substr(0, kMaxLabelBytes);
  std::ranges::replace_if(
      label, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; }, '_');
  return label;
}

wire::Manifest manifest_for(const std::vector<std::string>& words,
                            const std::optional<SharedJob>& shared) {
  return {.command = words,
          .directory = fs::current_path().string(),
          .host = host_name(),
          .started_unix_ns = read_clock(CLOCK_REALTIME),
          .stoker_version = STOKER_VERSION,
          .cpu_quota = devices::read_cgroup().cpu_quota,
          .shared_by = shared ? std::optional{shared->identity} : std::nullopt};
}

}  // namespace

fs::path private_folder() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "libexec/stoker";
}

void add_hooks(Command& command) {
  const std::string own_path = variable("PYTHONPATH");
  command.environment["PYTHONPATH"] =
      hooks_folder().string() + (own_path.empty() ? "" : ":") + own_path;
}

bool NewRecording::join() {
  if (!shared_ || !fs::exists(folder_ / wire::kManifestName)) return false;
  for (int attempt = 0; attempt < kManifestAttempts && !wire::is_recording(folder_); ++attempt)
    std::this_thread::sleep_for(kManifestPause);
  const wire::Folder found = wire::read_folder(folder_);
  if (!found.manifest || found.manifest->shared_by != shared_->identity) return false;
  const bool is_over =
      found.outcome || found.manifest->started_unix_ns < read_clock(CLOCK_REALTIME) - kLatestJoinNs;
  if (is_over && !shared_->is_unique) return false;
  joined_as_ = wire::join(folder_);
  return true;
}

bool NewRecording::claim(const std::vector<std::string>& words) {
  hooks_folder();
  if (fs::exists(folder_) && (!fs::is_directory(folder_) || !fs::is_empty(folder_))) return join();
  for (fs::path missing = fs::absolute(folder_); !fs::exists(missing);
       missing = missing.parent_path()) {
    made_.push_back(missing);
  }
  fs::create_directories(folder_);
  try {
    return wire::create_manifest(folder_, manifest_for(words, shared_)) || join();
  } catch (const std::system_error&) {
    discard();
    throw;
  }
}

NewRecording NewRecording::at(const fs::path& folder, const std::vector<std::string>& words) {
  NewRecording recording{folder, shared_job(words, variable)};
  if (recording.claim(words)) return recording;
  throw Error{folder.string() + (wire::is_recording(folder) ? " already holds a recording"
                                                            : " exists and is not an empty folder"),
              "Name a new folder with -o, or leave -o out to get one under stoker-runs/."};
}

NewRecording NewRecording::inside(const fs::path& parent, const std::vector<std::string>& words) {
  // Nodes do not start in the same second, so theirs is named after what they share.
  const std::optional<SharedJob> shared = shared_job(words, variable);
  const std::string name =
      (shared ? fmt::format("job-{:08x}", wire::crc32(shared->identity)) : time_stamp()) + "-" +
      label_of(words);
  for (int attempt = 1;; ++attempt) {
    NewRecording recording{parent / (attempt == 1 ? name : fmt::format("{}-{}", name, attempt)),
                           shared};
    if (recording.claim(words)) return recording;
  }
}

bool NewRecording::attach_to(Command& command, wire::Detail detail) const {
  add_hooks(command);
  command.environment[wire::kFolderVariable] = fs::absolute(folder_).string();
  command.environment[wire::kDetailVariable] = wire::kDetailNames[detail];

  const fs::path recorder = hooks_folder() / "stoker_hooks/libstoker_recorder.so";
  const auto inject = [&](const char* name) {
    const fs::path present = variable(name);
    if (!present.empty() && present.filename() != recorder.filename()) return false;
    command.environment[name] = recorder.string();
    return true;
  };
  if (detail == wire::Detail::kNone) return true;
  inject("NVTX_INJECTION64_PATH");
  return inject("CUDA_INJECTION64_PATH");
}

void NewRecording::finish(const Ending& ending) const {
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - started_;
  try {
    wire::create_outcome(folder_, joined_as_, {ending.exit_code, ending.signal, took.count()});
  } catch (const std::system_error&) {
    return;  // Whoever reads the recording is told that it has no end.
  }
}

void NewRecording::discard() const {
  wire::remove_manifest(folder_);
  std::error_code ignored;  // Removes only what is empty.
  for (const fs::path& folder : made_) fs::remove(folder, ignored);
}

}  // namespace stoker::launch
