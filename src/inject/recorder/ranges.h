#pragma once

// Named ranges and marks, from NVTX and from `stoker.range`. A name is an id of `Names`.

#include <cstdint>

#include "inject/recorder/recorder.h"

namespace stoker::recorder {

/// Each thread has a stack for each `domain`. These two return the range's depth in it, from zero,
/// or -1 for a pop with no push.
int push_range(const void* domain, std::uint32_t name);
int pop_range(Recorder& recorder, const void* domain);

/// For ranges that may overlap, and may end on another thread, which then has them.
std::uint64_t start_range(std::uint32_t name);
void end_range(Recorder& recorder, std::uint64_t range);

void mark(Recorder& recorder, std::uint32_t name);

}  // namespace stoker::recorder
