#pragma once

#include <filesystem>
#include <string_view>

#include "launch/job.h"

namespace stoker::tune {

inline constexpr std::string_view kLayerLimits =
    "Trials write to a private copy of the file system, and experiment trackers are turned off. "
    "That does not cover what the job sends over a network (uploads, databases), what it runs in a "
    "container or on another host, statically linked programs, or files opened by raw system "
    "calls.";

/// Throws `Error` for Slurm's and containers' launchers, which start the job outside our reach.
void refuse_launchers(const std::string& program);

/// Has `command` write into `layer`, which is new, in place of everything but `shared` and the
/// caches of compilers and downloads, and keeps it from experiment trackers. Throws `Error` where
/// that cannot be promised.
void keep_in_layer(launch::Command& command, const std::filesystem::path& layer,
                   const std::filesystem::path& shared);

}  // namespace stoker::tune
