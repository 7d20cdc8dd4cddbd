#pragma once

// What a recording's event files hold. docs/recording-format.md gives the bytes; every number
// here is stored, so none may change its meaning.

#include <cstddef>
#include <string_view>
#include <variant>

#include "wire/gpu_records.h"
#include "wire/loop_records.h"
#include "wire/sampled_records.h"

namespace stoker::wire {

inline constexpr std::uint32_t kFormatVersion = 2;
inline constexpr std::string_view kFileMagic = "STOKEREV";
inline constexpr std::string_view kChunkMagic = "CHNK";
inline constexpr std::string_view kEventFileExtension = ".events";
inline constexpr std::string_view kMachineFileExtension = ".machine";
inline constexpr std::size_t kFileHeaderBytes = 12;
inline constexpr std::size_t kChunkHeaderBytes = 12;
inline constexpr std::size_t kMaxChunkBytes = std::size_t{16} << 20U;

/// A record's type is stored as its place in this list, counted from 1.
///
/// Each record names its fields once, in `fields`, for the encoder and the decoder alike: `numbers`
/// are unsigned, a `time` is stored as its distance from the chunk's previous one, and `lengths`
/// are nanoseconds.
using Record = std::variant<Process, Attribute, Phase, WorkerCpu, Dropped, End, Name, Range, Call,
                            GpuWork, GpuSync, Allocation, WindowEdge, GpuLoss, Frame, StackSample,
                            CallSite, Series, Reading, Worker, Stretch>;

}  // namespace stoker::wire
