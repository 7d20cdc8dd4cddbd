#pragma once

// Levels of detail: a row as it looks from ever further away.

#include <cstdint>
#include <vector>

#include "timeline/rows.h"

namespace stoker::timeline {

/// Consecutive items of a row, which are drawn as one.
struct Block {
  std::uint32_t count = 0;
  std::uint32_t dominant = 0;  ///< The item whose colour it has, counted from its first.
  Duration busy{};             ///< Its items' time, without the gaps between them.
};

struct Level {
  Duration resolution{};  ///< No block of several items is longer.
  std::vector<Block> blocks;
};

/// Finest first. Each has under a third of the blocks of the one before, so that all together are
/// smaller than the row.
std::vector<Level> levels_of(const Row& row, const std::vector<Label>& labels);

}  // namespace stoker::timeline
