#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "cli/commands.h"
#include "diagnose/diagnosis.h"

namespace stoker::cli {

/// The paths given, or else the latest recording under ./stoker-runs.
std::vector<std::filesystem::path> inputs_or_latest(const std::vector<std::string>& paths);

/// Throws `Error` if the ranks or the steps are not spelled as they should be.
analysis::Request request_for(const InputFlags& flags, std::vector<std::string> views);

analysis::AnalysedRun analyse(const std::vector<std::filesystem::path>& paths,
                              analysis::Request request, const analysis::RankObserver& also = {});

replay::ReplayedRun analyse_and_replay(const std::vector<std::filesystem::path>& paths,
                                       analysis::Request request);

void print_warnings(const analysis::AnalysedRun& run);

/// The views that the answer holds: all in JSON, and on the screen only what it draws.
std::vector<std::string> default_views(bool json);

/// Warnings go to stderr; JSON to stdout, or else the explanation to `screen`.
void print_answer(const replay::ReplayedRun& run, const diagnose::Wishes& wishes, bool json,
                  int screen);

/// Throws `Error` if it cannot be written.
void print(int fd, std::string_view text);

}  // namespace stoker::cli
