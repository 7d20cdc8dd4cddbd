#pragma once

// What the stand-in GPU needs of the stand-in CUPTI.

#include <cupti.h>

#include <cstddef>
#include <cstdint>

namespace fake {

/// CUPTI's clock is not the recorder's.
inline constexpr std::int64_t kClockOffset = 1'700'000'000'000'000'000;

/// Adds a record to the buffer if its kind is enabled. If it has an `end`, it is unfinished until
/// then, in CUPTI's time.
void emit(const void* record, std::size_t size, std::size_t end_offset = 0, std::uint64_t end = 0);
void call_back(CUpti_CallbackId id, std::uint32_t correlation);
bool is_muted(CUpti_CallbackId id);
std::uint32_t thread_id();
/// CUPTI's own id for the functions that the recorder knows by it, and else a new one.
CUpti_CallbackId id_of_call(const char* name);

}  // namespace fake
