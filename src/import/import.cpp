#include "import/import.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <set>

#include "base/parallel.h"
#include "import/files/byte_stream.h"
#include "import/files/content.h"
#include "import/files/discover.h"
#include "import/json_trace.h"
#include "import/nsys/nsys.h"
#include "import/recording/recording.h"
#include "wire/folder.h"

namespace stoker::import {
namespace {

namespace fs = std::filesystem;

// Each holds a whole rank, so memory grows with this and not with the machine's cores.
constexpr std::size_t kMaxFilesAtOnce = 8;

struct FileResult {
  Source source;
  std::optional<Error> failure;
  bool foreign = false;
};

[[noreturn]] void refuse_empty(const ByteStream& stream) {
  const char* const how = !stream.compressed() ? "is empty (0 bytes)"
                          : stream.broken()    ? "cannot be decompressed"
                                               : "is empty once decompressed";
  throw Error{stream.name() + " " + how,
              "The job may have ended before the profiler wrote its trace. Record it again."};
}

std::vector<Rank> read_file(const fs::path& file, int position, std::size_t threads,
                            Source& source) {
  ByteStream stream{file};
  const int default_rank = rank_in_name(file).value_or(position);
  switch (content_of(stream.head())) {
    case Content::kJson:
      return read_json_trace(stream, default_rank, {.threads = threads}, source);
    case Content::kSqlite:
      return read_nsys_export(file, stream, default_rank, source);
    case Content::kNsysReport:
      return read_nsys_report(file, default_rank, source);
    case Content::kEmpty:
      refuse_empty(stream);
    case Content::kEventFile:
      throw Error{stream.name() + " is one part of a recording",
                  "Give stoker the folder that holds it."};
    default:
      if (file.string().ends_with(".xplane.pb")) {
        throw Error{stream.name() + " is in XSpace format, which stoker does not read",
                    "Give it the .trace.json.gz beside this file, or their folder."};
      }
      throw NotATrace{stream.name(), "it begins like none of the formats that stoker reads"};
  }
}

/// The recordings that `path` stands for, the latest last: itself, the one it is a file of, or
/// those in it.
std::vector<fs::path> recordings_at(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) {
    const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
    const bool part =
        path.filename() == wire::kManifestName || path.extension() == wire::kEventFileExtension;
    if (part && fs::exists(path, ignored) && wire::is_recording(folder)) return {folder};
    return {};
  }
  if (wire::is_recording(path)) return {path};
  if (!traces_in(path).empty()) return {};
  return recordings_in(path);
}

std::vector<fs::path> trace_files(const std::vector<fs::path>& paths) {
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    std::error_code ignored;
    if (!fs::is_directory(path, ignored)) {
      // Not "one bad rank": a mistyped name.
      if (!fs::exists(path, ignored)) const ByteStream throws_why{path};
      files.push_back(path);
      continue;
    }
    if (wire::is_recording(path)) {
      throw Error{path.string() + " is a recording, which cannot be joined to other inputs",
                  "Analyse each on its own."};
    }
    const std::vector<fs::path> found = traces_in(path);
    if (found.empty()) {
      throw Error{path.string() + " holds no recording and no trace",
                  "Check the path, or record a job with: stoker run -- python train.py"};
    }
    files.insert(files.end(), found.begin(), found.end());
  }
  std::set<fs::path> seen;
  std::erase_if(files,
                [&](const fs::path& file) { return !seen.insert(file.lexically_normal()).second; });
  return files;
}

Source combine(const std::vector<FileResult>& results) {
  const auto good =
      std::ranges::find_if(results, [](const FileResult& result) { return !result.failure; });
  if (good == results.end()) {
    const auto telling = std::ranges::min_element(results, {}, &FileResult::foreign);
    throw Error{telling->failure.value()};
  }
  Source all{.format = good->source.format};
  if (std::ranges::any_of(results, [&](const FileResult& result) {
        return !result.failure && result.source.format != all.format;
      })) {
    all.warnings.push_back(
        {"mixed-inputs",
         "These files come from different profilers, yet are taken as the ranks of one job."});
  }
  for (const FileResult& result : results) {
    if (!result.failure) {
      all.complete = all.complete && result.source.complete;
      std::ranges::copy(result.source.warnings, std::back_inserter(all.warnings));
    } else if (const std::string message =
                   fmt::format("{}. It was left out.", result.failure->what());
               result.foreign) {
      all.warnings.push_back({"not-a-trace", message});
    } else {
      all.add_damage("unreadable-file", message);
    }
  }
  return all;
}

}  // namespace

Source read(const std::vector<fs::path>& paths, const RankSink& sink,
            const std::set<std::string>& only) {
  const auto recordings = paths.size() == 1 ? recordings_at(paths[0]) : std::vector<fs::path>{};
  if (!recordings.empty()) {
    Source source = read_recording(recordings.back(), sink, only);
    if (recordings.size() > 1) {
      source.warnings.push_back(
          {"several-recordings",
           fmt::format("{} holds {}. This is the latest, {}.", paths[0].string(),
                       counted(recordings.size(), "recording"),
                       recordings.back().filename().string())});
    }
    return source;
  }
  const std::vector<fs::path> files = trace_files(paths);
  const std::size_t at_once =
      std::min({only.empty() ? files.size() : only.size(), usable_cores(), kMaxFilesAtOnce});
  const std::vector<int> writers = writers_of(files);
  std::vector<FileResult> results(files.size());
  parallel_for(files.size(), at_once, [&](std::size_t i) {
    if (!only.empty() && !only.contains(files[i].string())) return;
    std::vector<Rank> ranks;
    const std::size_t threads = usable_cores() / at_once;
    try {
      ranks = read_file(files[i], writers[i], threads, results[i].source);
    } catch (const NotATrace& error) {
      results[i].failure = error;
      // A file that is named as a rank and holds something else is a lost rank.
      results[i].foreign = !rank_in_name(files[i].filename());
    } catch (const Error& error) {
      results[i].failure = error;
    }
    parallel_for(ranks.size(), threads, [&](std::size_t r) { sink(Rank{std::move(ranks[r])}); });
  });
  return combine(results);
}

}  // namespace stoker::import
