#pragma once

// Times phases on the calling thread. Phases of different types may nest. Nothing here takes a lock
// but at a window's edge, and only loading on this thread and checkpoints make a system call,
// for CPU time.

#include <cstdint>

#include "wire/loop_records.h"

namespace stoker::recorder {

/// The begun phases as bits by type, without gc and compiling, which come and go by themselves.
std::uint32_t open_phases() noexcept;

/// Its times and its thread are filled in.
void begin_phase(const wire::Phase& phase) noexcept;
/// For what is known only at a begun phase's end. The flags are added to its own.
void amend_phase(wire::PhaseType type, std::uint8_t flags, std::uint64_t quantity) noexcept;
void end_phase(wire::PhaseType type) noexcept;
/// Ends those that have begun since `open_phases` gave `outer`.
void end_phases_since(std::uint32_t outer) noexcept;

/// Backward has made its last gradient, on any thread. The rest of it is communication.
void note_last_gradient() noexcept;
bool is_compiling() noexcept;

}  // namespace stoker::recorder
