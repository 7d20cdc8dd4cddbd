#pragma once

#include <filesystem>

#include "import/import.h"

namespace stoker::import {

/// Reads a folder made by `stoker run`, finished or not. A job that did nothing that stoker can see
/// gives no rank, and a warning that says why.
Source read_recording(const std::filesystem::path& path, const RankSink& sink,
                      const std::set<std::string>& only = {});

}  // namespace stoker::import
