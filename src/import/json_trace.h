#pragma once

#include <vector>

#include "import/chrome/reader.h"
#include "import/files/byte_stream.h"
#include "model/rank.h"
#include "model/source.h"

namespace stoker::import {

/// Reads a trace in JSON, telling from its events which profiler wrote it. Damage is worked around
/// and noted in `source`; throws `Error` if nothing can be read.
std::vector<Rank> read_json_trace(ByteStream& stream, int default_rank, const ReadOptions& options,
                                  Source& source);

}  // namespace stoker::import
