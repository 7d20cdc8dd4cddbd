#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace stoker {

/// Zero is the empty string.
using NameId = std::uint32_t;

/// Stores each distinct string once. Views stay valid for the table's life, across moves.
class StringTable {
 public:
  StringTable() { look_up(""); }
  // NOLINTNEXTLINE(*-noexcept-move-constructor): a deque allocates when it is moved from.
  StringTable(StringTable&&) = default;
  StringTable& operator=(StringTable&&) = default;
  StringTable(const StringTable&) = delete;
  StringTable& operator=(const StringTable&) = delete;
  ~StringTable() = default;

  NameId intern(std::string_view text);
  [[nodiscard]] std::string_view operator[](NameId id) const { return views_[id]; }
  [[nodiscard]] std::size_t size() const { return views_.size(); }

 private:
  static constexpr std::size_t kRecentSlots = 2048;

  NameId look_up(std::string_view text);

  std::deque<std::string> storage_;
  std::vector<std::string_view> views_;
  std::unordered_map<std::string_view, NameId> ids_;
  std::array<NameId, kRecentSlots> recent_{};  // By a hash of a few bytes; saves hashing them all.
};

/// Remembers a function of a name, for loops over millions of events with a few hundred names.
template <typename Value>
class ByName {
 public:
  ByName(const StringTable& names, Value (*compute)(std::string_view))
      : names_(&names), compute_(compute), values_(names.size()) {}

  const Value& operator()(NameId id) {
    std::optional<Value>& value = values_[id];
    return value ? *value : value.emplace(compute_((*names_)[id]));
  }

 private:
  const StringTable* names_;
  Value (*compute_)(std::string_view);
  std::vector<std::optional<Value>> values_;
};

}  // namespace stoker
