#include "timeline/levels.h"

#include <algorithm>

namespace stoker::timeline {
namespace {

// A row of fewer is drawn whole at any zoom.
constexpr std::size_t kFewestWorthMerging = 2000;

/// The longest item of the tone that has most of the block's time.
void colour(Block& block, const Item* items, const std::vector<Label>& labels) {
  struct Tone {
    const char* name;
    Duration time;
    std::uint32_t longest;
  };
  std::vector<Tone> tones;
  for (std::uint32_t i = 0; i < block.count; ++i) {
    const char* const name = labels[items[i].label].tone.data();
    auto tone = std::ranges::find(tones, name, &Tone::name);
    if (tone == tones.end()) tone = tones.insert(tone, {name, {}, i});
    const Duration length = items[i].time.length();
    tone->time += length;
    block.busy += length;
    if (length > items[tone->longest].time.length()) tone->longest = i;
  }
  block.dominant = std::ranges::max_element(tones, {}, &Tone::time)->longest;
}

std::vector<Block> merge(const Row& row, Duration resolution) {
  std::vector<Block> blocks;
  Instant begin;
  for (const Item& item : row) {
    if (blocks.empty() || item.time.end - begin > resolution) {
      blocks.emplace_back();
      begin = item.time.begin;
    }
    ++blocks.back().count;
  }
  return blocks;
}

}  // namespace

std::vector<Level> levels_of(const Row& row, const std::vector<Label>& labels) {
  std::vector<Level> levels;
  std::size_t count = row.size();
  for (Duration resolution = std::chrono::microseconds{1};
       count >= kFewestWorthMerging && resolution < kMaxEventLength; resolution *= 2) {
    std::vector<Block> blocks = merge(row, resolution);
    if (blocks.size() * 3 > count) continue;
    const Item* first = row.data();
    for (Block& block : blocks) {
      colour(block, first, labels);
      first += block.count;
    }
    count = blocks.size();
    levels.push_back({resolution, std::move(blocks)});
  }
  return levels;
}

}  // namespace stoker::timeline
