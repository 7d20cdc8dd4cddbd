#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "model/rank.h"
#include "model/source.h"

namespace stoker::import {

/// Takes each rank as soon as it has been read, in no fixed order and from several threads at once.
/// The rank is freed when it returns.
using RankSink = std::function<void(const Rank&)>;

/// Reads one recording, or any number of traces and folders of traces as the ranks of one job.
///
/// A bad file among several is left out, with a warning. Throws `Error` if none can be read.
/// Unless `only` is empty, it skips the ranks whose `Rank::file` is not in it.
Source read(const std::vector<std::filesystem::path>& paths, const RankSink& sink,
            const std::set<std::string>& only = {});

}  // namespace stoker::import
