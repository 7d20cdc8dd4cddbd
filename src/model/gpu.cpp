#include "model/gpu.h"

#include <bit>
#include <string_view>
#include <type_traits>

namespace stoker {

std::size_t GpuDetails::Hash::operator()(const GpuDetail& detail) const {
  static_assert(std::has_unique_object_representations_v<GpuDetail>);
  const auto bytes = std::bit_cast<std::array<char, sizeof detail>>(detail);
  return std::hash<std::string_view>{}({bytes.data(), bytes.size()});
}

std::uint32_t GpuDetails::intern(const GpuDetail& detail) {
  const auto [entry, added] = ids_.try_emplace(detail, static_cast<std::uint32_t>(details_.size()));
  if (added) details_.push_back(detail);
  return entry->second;
}

}  // namespace stoker
