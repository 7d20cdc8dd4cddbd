#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace stoker::import {

/// The recordings directly inside `folder`, in the order in which they started.
std::vector<std::filesystem::path> recordings_in(const std::filesystem::path& folder);

/// The most recently started of the recordings directly inside `folder`.
std::optional<std::filesystem::path> latest_recording(const std::filesystem::path& folder);

/// The files in `folder` that may be traces, in natural order. Looks in subfolders only if there
/// are none at the top.
std::vector<std::filesystem::path> traces_in(const std::filesystem::path& folder);

/// For each file, the place of its writer among the files' writers. `tensorboard_trace_handler`
/// names each window WORKER.TIME.pt.trace.json; any other file has a writer of its own.
std::vector<int> writers_of(const std::vector<std::filesystem::path>& files);

/// The number in a path such as "rank3.json" or "rank_3/trace.json".
std::optional<int> rank_in_name(const std::filesystem::path& file);

}  // namespace stoker::import
