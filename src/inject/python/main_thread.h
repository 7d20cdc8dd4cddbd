#pragma once

// How a process tells its parent which thread to sample. The note stands in this library's own
// memory, so a loader's worker needs no thread, file or pipe of ours.

#include <optional>

#include "inject/python/process_memory.h"

namespace stoker::recorder {

void publish_main_thread(Address thread_state);

/// Nothing until that process has published one.
std::optional<Address> main_thread_of(pid_t pid, ProcessMemory& memory);

}  // namespace stoker::recorder
