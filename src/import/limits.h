#pragma once

// Input past these is refused. docs/inputs.md lists them beside what real files reach.

#include <cstddef>
#include <cstdint>

namespace stoker::import {

/// One event, one other top-level value, or any stretch of text without an event.
inline constexpr std::size_t kMaxEventBytes = std::size_t{64} << 20U;
inline constexpr std::size_t kMaxNesting = 1024;
inline constexpr std::uint64_t kMaxDecompressedBytes = std::uint64_t{256} << 30U;
/// Real traces shrink 10 to 100 times. The ratio is judged only past the size that follows.
inline constexpr std::uint64_t kMaxCompressionRatio = 500;
inline constexpr std::uint64_t kRatioJudgedFromBytes = std::uint64_t{1} << 30U;
/// In one file.
inline constexpr std::size_t kMaxRanks = 16384;
inline constexpr std::size_t kMaxGpusOfRank = 1024;

}  // namespace stoker::import
