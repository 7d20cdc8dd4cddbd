#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>

#include "inject/cuda/cupti_library.h"
#include "inject/recorder/names.h"

namespace stoker::recorder {

struct Translated {
  std::string chunks;
  std::size_t count = 0;
  std::int64_t earliest_ns = std::numeric_limits<std::int64_t>::max();
};

struct BufferContext {
  std::int64_t clock_offset_ns;  ///< From CUPTI's clock to ours.
  /// Tracing is ending, so work without times is still running and hides nothing before it.
  bool is_last;
};

/// Turns one of CUPTI's buffers into our records. It reads only fields that have kept their place
/// since CUDA 12.0, and holds no lock while it calls CUPTI.
Translated translate_buffer(const Cupti& cupti, std::span<std::uint8_t> buffer,
                            BufferContext context, Names& names);

}  // namespace stoker::recorder
