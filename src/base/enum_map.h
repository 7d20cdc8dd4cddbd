#pragma once

#include <array>
#include <cstddef>

namespace stoker {

/// Every value of an enum that counts from zero and whose final value is also named `kLast`.
template <typename Enum>
inline constexpr auto kEvery = [] {
  std::array<Enum, static_cast<std::size_t>(Enum::kLast) + 1> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<Enum>(i);
  return values;
}();

/// One value for each value of such an enum.
template <typename Enum, typename Value>
struct EnumMap {
  std::array<Value, kEvery<Enum>.size()> values{};

  constexpr Value& operator[](Enum key) { return values[static_cast<std::size_t>(key)]; }
  constexpr const Value& operator[](Enum key) const {
    return values[static_cast<std::size_t>(key)];
  }
  friend bool operator==(const EnumMap&, const EnumMap&) = default;
};

}  // namespace stoker
