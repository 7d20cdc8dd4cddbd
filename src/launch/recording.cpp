#include "launch/recording.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>

#include "devices/cgroup.h"
#include "wire/folder.h"

namespace stoker::launch {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxLabelBytes = 40;

/// See cmake/Install.cmake for the layout.
fs::path hooks_folder() {
  const fs::path folder =
      fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "libexec/stoker/hooks";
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

std::string local_time() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  localtime_r(&now, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y%m%d-%H%M%S", &parts)};
}

wire::Manifest manifest_for(const std::vector<std::string>& words) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return {.command = words,
          .directory = fs::current_path().string(),
          .host = host.data(),
          .started_unix_ns = now.count(),
          .stoker_version = STOKER_VERSION,
          .cpu_quota = devices::cpu_quota()};
}

}  // namespace

bool NewRecording::claim(const std::vector<std::string>& words) {
  hooks_folder();
  if (fs::exists(folder_) && (!fs::is_directory(folder_) || !fs::is_empty(folder_))) return false;
  for (fs::path missing = fs::absolute(folder_); !fs::exists(missing);
       missing = missing.parent_path()) {
    made_.push_back(missing);
  }
  fs::create_directories(folder_);
  try {
    return wire::create_manifest(folder_, manifest_for(words));
  } catch (const std::system_error&) {
    discard();
    throw;
  }
}

NewRecording NewRecording::at(const fs::path& folder, const std::vector<std::string>& words) {
  NewRecording recording{folder};
  if (recording.claim(words)) return recording;
  throw Error{folder.string() + (wire::is_recording(folder) ? " already holds a recording"
                                                            : " exists and is not an empty folder"),
              "Name a new folder with -o, or leave -o out to get one under stoker-runs/."};
}

NewRecording NewRecording::inside(const fs::path& parent, const std::vector<std::string>& words) {
  const std::string name = local_time() + "-" + label_of(words);
  for (int attempt = 1;; ++attempt) {
    NewRecording recording{parent / (attempt == 1 ? name : fmt::format("{}-{}", name, attempt))};
    if (recording.claim(words)) return recording;
  }
}

void NewRecording::attach_to(Command& command) const {
  std::string path = hooks_folder().string();
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread has been started.
  if (const char* own = std::getenv("PYTHONPATH"); own != nullptr && *own != '\0')
    path.append(":").append(own);
  command.environment["PYTHONPATH"] = path;
  command.environment[wire::kFolderVariable] = fs::absolute(folder_).string();
}

void NewRecording::finish(const Ending& ending) const {
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - started_;
  try {
    wire::create_outcome(folder_, {ending.exit_code, ending.signal, took.count()});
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
