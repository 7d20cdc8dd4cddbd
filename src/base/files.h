#pragma once

// Whole files and folders of results. What fails throws `Error`, unless it says otherwise.

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace stoker {

/// Where results go unless the user names a place.
inline constexpr const char* kRunsFolder = "stoker-runs";

/// Refuses a file of more than `most_bytes` without reading all of it. Pipes work too.
std::string read_whole(const std::filesystem::path& file, std::size_t most_bytes);

/// These two are empty for what is absent or cannot be read.
std::string read_or_empty(const std::filesystem::path& path);
std::vector<std::string> entries_of(const std::filesystem::path& folder);

/// Written beside its place and moved there, so that a failure leaves what was there.
void write_whole(const std::filesystem::path& file, std::string_view bytes);

/// Where this user's stoker keeps what lasts: ~/.local/state/stoker, unless XDG_STATE_HOME moves
/// it.
std::filesystem::path state_folder();

/// Now, as a folder's name begins: "20260131-235959".
std::string time_stamp();

/// Makes a new folder under `kRunsFolder`, named after the time and `label`.
std::filesystem::path new_run_folder(std::string_view label);

}  // namespace stoker
