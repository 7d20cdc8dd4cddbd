#pragma once

#include <cstddef>

#include "import/chrome/document.h"
#include "import/files/byte_stream.h"

namespace stoker::import {

struct ReadOptions {
  std::size_t threads = 1;
  /// Text, simdjson's index of it and the parsed events should fit a core's own cache together.
  std::size_t batch_bytes = std::size_t{256} << 10U;
};

/// Streams a Trace Event Format file into `sink`, never holding more than a few batches of it.
///
/// Each thread in turn decompresses a batch and cuts it where an event seems to end, parses it
/// while the others go on, and hands over its events in the file's order. A batch that does not
/// parse, because the cut was wrong or the text is, goes through `Document` instead.
DocumentReport read_trace_events(ByteStream& stream, EventSink& sink, const ReadOptions& options);

}  // namespace stoker::import
