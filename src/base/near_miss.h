#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace stoker {

/// How many letters have to be added, removed or changed.
inline std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t changed = diagonal + (letter == b[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({changed, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

/// The one of `known` that `typed` may be a slip for.
inline std::optional<std::string_view> nearest(std::string_view typed,
                                               const std::vector<std::string_view>& known) {
  const std::string word = ascii_lower(typed.substr(0, 100));
  const auto distance = [&](std::string_view name) {
    return contains(word, name) ? 1 : edit_distance(word, name);
  };
  const std::string_view best = std::ranges::min(known, {}, distance);
  if (distance(best) > std::max<std::size_t>(2, word.size() / 3)) return std::nullopt;
  return best;
}

/// "Did you mean workers?" if one of `known` is close, and else a sentence that lists them.
inline std::string suggestion(std::string_view typed, const std::vector<std::string_view>& known) {
  if (const auto meant = nearest(typed, known)) return "Did you mean " + std::string{*meant} + "?";
  std::string all;
  for (const std::string_view name : known) all.append(all.empty() ? "" : ", ").append(name);
  return "There are: " + all + ".";
}

}  // namespace stoker
