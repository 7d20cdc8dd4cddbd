#include "wire/folder.h"

#include <fcntl.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/file_descriptor.h"
#include "base/host.h"
#include "base/text.h"
#include "wire/records.h"

namespace stoker::wire {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::string_view kJoinedPrefix = "joined-";
constexpr const char* kFormatName = "stoker-recording";

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

template <typename Value>
std::optional<Value> field(const Json& object, const char* key) {
  try {
    return object.at(key).get<Value>();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

bool create_json(const fs::path& path, const Json& json) {
  const FileDescriptor file{::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
  if (!file && errno == EEXIST) return false;
  const std::string text = json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
  if (!file || !write_all(file.get(), text))
    throw fs::filesystem_error{"write", path, {errno, std::generic_category()}};
  return true;
}

/// Not an object if the file is absent or was cut short.
Json read_json(const fs::path& path) {
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return {};
  std::ifstream file{path};
  return Json::parse(file, nullptr, false);
}

bool is_manifest(const Json& json) { return field<std::string>(json, "format") == kFormatName; }

fs::path outcome_path(const fs::path& folder, std::string_view joined_as) {
  return folder / (joined_as.empty()
                       ? "outcome.json"
                       : "outcome-" + std::string{after(joined_as, kJoinedPrefix)} + ".json");
}

std::optional<Outcome> read_outcome(const fs::path& folder) {
  std::optional<Outcome> all;
  std::string name;
  for (int number = 1; name.empty() || fs::exists(folder / name); ++number) {
    const Json json = read_json(outcome_path(folder, name));
    if (!json.is_object()) return std::nullopt;
    const double seconds =
        std::max(field<double>(json, "seconds").value_or(0), all ? all->seconds : 0);
    if (!all || all->exit_code == 0)
      all = Outcome{field<int>(json, "exit_code"), field<int>(json, "signal")};
    all->seconds = seconds;
    name = std::string{kJoinedPrefix} + std::to_string(number);
  }
  return all;
}

std::vector<fs::path> files_ending(const fs::path& folder, std::string_view extension) {
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder, ignored}) {
    if (entry.path().extension() == extension) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

bool create_manifest(const fs::path& folder, const Manifest& manifest) {
  return create_json(folder / kManifestName, {{"format", kFormatName},
                                              {"version", kFormatVersion},
                                              {"command", manifest.command},
                                              {"directory", manifest.directory},
                                              {"host", manifest.host},
                                              {"started_unix_ns", manifest.started_unix_ns},
                                              {"stoker_version", manifest.stoker_version},
                                              {"cpu_quota", or_null(manifest.cpu_quota)},
                                              {"shared_by", or_null(manifest.shared_by)}});
}

std::string join(const fs::path& folder) {
  for (int number = 1;; ++number) {
    const std::string name = std::string{kJoinedPrefix} + std::to_string(number);
    if (create_json(folder / name, {{"host", host_name()}})) return name;
  }
}

void create_outcome(const fs::path& folder, const std::string& joined_as, const Outcome& outcome) {
  create_json(outcome_path(folder, joined_as), {{"exit_code", or_null(outcome.exit_code)},
                                                {"signal", or_null(outcome.signal)},
                                                {"seconds", outcome.seconds}});
}

void remove_manifest(const fs::path& folder) {
  std::error_code ignored;
  fs::remove(folder / kManifestName, ignored);
}

std::vector<fs::path> event_files(const fs::path& folder) {
  return files_ending(folder, kEventFileExtension);
}

bool is_recording(const fs::path& folder) {
  return is_manifest(read_json(folder / kManifestName)) || !event_files(folder).empty();
}

std::int64_t start_of(const fs::path& folder) {
  return field<std::int64_t>(read_json(folder / kManifestName), "started_unix_ns").value_or(0);
}

Folder read_folder(const fs::path& folder) {
  Folder result{.outcome = read_outcome(folder),
                .saw_python = fs::exists(folder / "saw-python"),
                .saw_torch = fs::exists(folder / "saw-torch"),
                .failed = fs::exists(folder / "failed"),
                .event_files = event_files(folder),
                .machine_files = files_ending(folder, kMachineFileExtension)};

  if (const Json json = read_json(folder / kManifestName); is_manifest(json)) {
    if (const auto version = field<std::uint32_t>(json, "version").value_or(0);
        version > kFormatVersion) {
      throw Error{folder.string() + " has format version " + std::to_string(version) +
                      ", which a later stoker wrote",
                  "Upgrade stoker to open it."};
    }
    const auto text = [&](const char* key) { return field<std::string>(json, key).value_or(""); };
    result.manifest = Manifest{
        .command =
            field<std::vector<std::string>>(json, "command").value_or(std::vector<std::string>{}),
        .directory = text("directory"),
        .host = text("host"),
        .started_unix_ns = field<std::int64_t>(json, "started_unix_ns").value_or(0),
        .stoker_version = text("stoker_version"),
        .cpu_quota = field<double>(json, "cpu_quota"),
        .shared_by = field<std::string>(json, "shared_by")};
  }
  return result;
}

}  // namespace stoker::wire
