#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/time.h"

namespace stoker::analysis {

/// One value of a table. It is unknown unless it holds one of the others.
struct Cell {
  std::variant<std::monostate, bool, std::int64_t, double, Duration, std::string> value;

  // NOLINTBEGIN(*-explicit-constructor): rows are written as lists of plain values.
  Cell() = default;
  Cell(std::nullopt_t /*unknown*/) {}
  Cell(bool flag) : value(flag) {}
  Cell(std::integral auto count) : value(static_cast<std::int64_t>(count)) {}
  Cell(double number) : value(number) {}
  Cell(Duration duration) : value(duration) {}
  Cell(const char* text) : value(std::string{text}) {}
  Cell(std::string_view text) : value(std::string{text}) {}
  Cell(std::string text) : value(std::move(text)) {}
  template <typename Value>
  Cell(const std::optional<Value>& maybe) : Cell(maybe ? Cell{*maybe} : Cell{}) {}
  // NOLINTEND(*-explicit-constructor)

  friend bool operator==(const Cell&, const Cell&) = default;
};

using Row = std::vector<Cell>;

/// A result that every report can show without knowing what it is about. A column's key ends in its
/// unit: `_us` (the cells are durations), `_percent`, `_bytes`, `_per_second`.
struct Table {
  std::string name;
  std::vector<std::string> columns;
  std::vector<Row> rows;  ///< Most important first.

  /// Throws `std::out_of_range` if there is no such row or column.
  [[nodiscard]] const Cell& at(std::size_t row, std::string_view column) const {
    return rows.at(row).at(
        static_cast<std::size_t>(std::ranges::find(columns, column) - columns.begin()));
  }
};

}  // namespace stoker::analysis
