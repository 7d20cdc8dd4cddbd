#include "base/string_table.h"

#include <bit>
#include <cstring>

namespace stoker {

namespace {

/// Of the size and of eight bytes each from the start, the middle and the end.
std::size_t sample_hash(std::string_view text) {
  constexpr std::uint64_t kMixer = 0x9E3779B97F4A7C15;
  std::uint64_t hash = text.size();
  if (text.size() < sizeof hash) return std::hash<std::string_view>{}(text);
  const std::size_t last = text.size() - sizeof hash;
  for (const std::size_t at : {std::size_t{0}, last / 2, last}) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + at, sizeof word);
    hash = (std::rotl(hash, 29) ^ word) * kMixer;
  }
  return hash >> 40U;
}

}  // namespace

NameId StringTable::intern(std::string_view text) {
  NameId& recent = recent_[sample_hash(text) % kRecentSlots];
  if (views_[recent] != text) recent = look_up(text);
  return recent;
}

NameId StringTable::look_up(std::string_view text) {
  if (const auto found = ids_.find(text); found != ids_.end()) return found->second;
  const auto id = static_cast<NameId>(views_.size());
  views_.emplace_back(storage_.emplace_back(text));
  ids_.emplace(views_.back(), id);
  return id;
}

}  // namespace stoker
