#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace stoker::analysis {

/// Numbers that the user picked. An empty selection stands for all of them.
class Selection {
 public:
  /// From text such as "3", "0-7", "10-" or "0,2,4-6"; nothing if it is not such text.
  static std::optional<Selection> parse(std::string_view text);

  [[nodiscard]] bool empty() const { return ranges_.empty(); }
  [[nodiscard]] bool contains(std::size_t number) const;
  [[nodiscard]] bool is_one_range() const { return ranges_.size() == 1; }
  /// These two need a selection that is not empty.
  [[nodiscard]] std::size_t first() const { return ranges_.front().first; }
  [[nodiscard]] std::size_t last() const { return ranges_.back().last; }

 private:
  struct Range {
    std::size_t first;
    std::size_t last;
  };

  std::vector<Range> ranges_;  // Sorted; no two touch.
};

}  // namespace stoker::analysis
