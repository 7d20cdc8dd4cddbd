#pragma once

// Makes one series for each GPU from several logs.

#include "usage/smi/log.h"

namespace stoker::usage {

/// Between the samples from `from` up to `to`.
std::optional<double> median_step(const std::vector<Sample>& samples, std::size_t from,
                                  std::size_t to);

/// Adds one file's series to `all`. Time that both cover counts once. If they disagree about that
/// time, the file is of another host, which gets its name.
void join(std::vector<smi::Series>& all, std::vector<smi::Series> more,
          const std::filesystem::path& file, std::vector<Warning>& warnings);

}  // namespace stoker::usage
