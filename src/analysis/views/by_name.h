#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/string_table.h"

namespace stoker::analysis {

template <typename Value>
using Totals = std::map<std::string, Value, std::less<>>;

/// Gathers a rank's figures by its own ids for names, which is fast, to add them to the job's.
template <typename Value>
class RankTotals {
 public:
  explicit RankTotals(const StringTable& names) : names_(&names), slots_(names.size()) {}

  Value& operator[](NameId name) {
    if (slots_[name] == 0) {
      values_.emplace_back(name, Value{});
      slots_[name] = static_cast<std::uint32_t>(values_.size());
    }
    return values_[slots_[name] - 1].second;
  }

  template <typename Spell>
  void add_to(Totals<Value>& totals, const Spell& spell) const {
    for (const auto& [name, value] : values_) totals[std::string{spell((*names_)[name])}] += value;
  }
  void add_to(Totals<Value>& totals) const { add_to(totals, std::identity{}); }

 private:
  const StringTable* names_;
  std::vector<std::uint32_t> slots_;
  std::vector<std::pair<NameId, Value>> values_;
};

}  // namespace stoker::analysis
