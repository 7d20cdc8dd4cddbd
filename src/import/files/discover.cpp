#include "import/files/discover.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "base/text.h"
#include "import/files/byte_stream.h"
#include "import/files/content.h"
#include "wire/folder.h"

namespace stoker::import {
namespace {

namespace fs = std::filesystem;

// TensorBoard's layout, logs/plugins/profile/TIME/, needs three.
constexpr int kMaxDepth = 4;

/// Those not hidden, in natural order: rank2 before rank10.
std::vector<fs::path> visible_entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder, ignored}) {
    if (!entry.path().filename().string().starts_with('.')) entries.push_back(entry.path());
  }
  std::ranges::sort(entries, [](const fs::path& a, const fs::path& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return entries;
}

/// A file that is named like a trace counts even if it is empty or unreadable: it is a lost rank.
bool may_be_trace(const fs::path& file) {
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) return false;
  const std::string name = ascii_lower(file.filename().string());
  if (contains_any(name, {".json", ".sqlite", ".nsys-rep"}) && !contains(name, ".jsonl"))
    return true;
  try {
    const Content content = content_of(ByteStream{file}.head());
    return content == Content::kJson || content == Content::kSqlite;
  } catch (const Error&) {
    return false;
  }
}

/// Profilers leave the same trace in two forms.
bool repeats_another(const fs::path& file, const std::vector<fs::path>& all) {
  if (file.extension() == ".nsys-rep") {
    return std::ranges::count(all, fs::path{file}.replace_extension(".sqlite")) > 0;
  }
  return file.filename() == "perfetto_trace.json.gz" && all.size() > 1;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by kMaxDepth.
std::vector<fs::path> search(const fs::path& folder, int depth) {
  std::vector<fs::path> entries = visible_entries_of(folder);
  std::vector<fs::path> candidates;
  std::ranges::copy_if(entries, std::back_inserter(candidates), may_be_trace);
  std::vector<fs::path> found;
  std::ranges::copy_if(candidates, std::back_inserter(found),
                       [&](const fs::path& file) { return !repeats_another(file, candidates); });
  if (!found.empty() || depth == kMaxDepth) return found;

  // JAX and TensorFlow add a folder, named after the time, for each capture.
  const bool captures =
      folder.filename() == "profile" && folder.parent_path().filename() == "plugins";
  if (captures) std::ranges::reverse(entries);
  for (const fs::path& entry : entries) {
    if (std::error_code ignored; !fs::is_directory(entry, ignored) || wire::is_recording(entry))
      continue;
    std::ranges::copy(search(entry, depth + 1), std::back_inserter(found));
    if (captures && !found.empty()) break;
  }
  return found;
}

std::optional<int> number_after_rank(const fs::path& part) {
  const std::string name = ascii_lower(part.string());
  std::string_view rest = after(name, "rank");
  if (rest.starts_with('_') || rest.starts_with('-')) rest.remove_prefix(1);
  return rest.starts_with('-') ? std::nullopt : leading_number<int>(rest);
}

}  // namespace

std::vector<fs::path> recordings_in(const fs::path& folder) {
  std::multimap<std::int64_t, fs::path> by_start;
  for (const fs::path& entry : visible_entries_of(folder)) {
    if (wire::is_recording(entry)) by_start.emplace(wire::start_of(entry), entry);
  }
  std::vector<fs::path> recordings;
  recordings.reserve(by_start.size());
  for (const auto& entry : by_start) recordings.push_back(entry.second);
  return recordings;
}

std::optional<fs::path> latest_recording(const fs::path& folder) {
  const std::vector<fs::path> recordings = recordings_in(folder);
  return recordings.empty() ? std::nullopt : std::optional{recordings.back()};
}

std::vector<fs::path> traces_in(const fs::path& folder) {
  return search(folder.has_filename() ? folder : folder.parent_path(), 0);
}

std::vector<int> writers_of(const std::vector<fs::path>& files) {
  std::map<fs::path, int> places;
  std::vector<int> writers;
  for (const fs::path& file : files) {
    const std::string name = file.string();
    const fs::path writer = contains(name, ".pt.trace.json")
                                ? fs::path{before(name, ".pt.trace.json")}.replace_extension()
                                : file;
    writers.push_back(places.try_emplace(writer, static_cast<int>(places.size())).first->second);
  }
  return writers;
}

std::optional<int> rank_in_name(const fs::path& file) {
  const std::optional<int> own = number_after_rank(file.filename());
  return own ? own : number_after_rank(file.parent_path().filename());
}

}  // namespace stoker::import
