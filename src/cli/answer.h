#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "diagnose/diagnosis.h"
#include "report/json_values.h"

namespace stoker::cli {

analysis::AnalysedRun analyse(const std::vector<std::filesystem::path>& paths,
                              analysis::Request request, const analysis::RankObserver& also = {});

void print_warnings(const std::vector<Warning>& warnings);

/// A line on stderr.
void tell(std::string_view line);

/// The same, broken into lines that fit.
void tell_at_length(std::string_view text);

void print_json(const report::Json& json);

/// The views that the answer holds: all in JSON, and on the screen only what it draws.
std::vector<std::string> default_views(bool json);

/// Warnings go to stderr; JSON to stdout, or else the explanation to `screen`.
void print_answer(const replay::ReplayedRun& run, const diagnose::Wishes& wishes, bool json,
                  int screen);

/// Throws `Error` if it cannot be written.
void print(int fd, std::string_view text);

}  // namespace stoker::cli
