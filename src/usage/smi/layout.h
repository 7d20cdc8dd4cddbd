#pragma once

// Which cell of a row holds what.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_map.h"

namespace stoker::usage::smi {

enum class Field : std::uint8_t {
  kDate,
  kTime,
  kIndex,
  kUuid,
  kBus,
  kHost,
  kName,
  kCount,
  kUtilization,
  kTraffic,
  kMemoryUsed,
  kMemoryFree,
  kMemoryTotal,
  kPower,
  kPowerLimit,
  kLast = kPowerLimit
};

using Row = std::vector<std::string_view>;

/// A space as `separator` stands for any run of them.
void split_row(std::string_view line, char separator, Row& cells);

struct Layout {
  char separator = ',';
  std::size_t columns = 0;
  EnumMap<Field, std::optional<std::size_t>> places;
  std::string memory_unit;

  /// Nothing unless the line names a column that we know.
  static std::optional<Layout> of_header(std::string_view line);

  [[nodiscard]] bool has(Field field) const { return places[field].has_value(); }
  [[nodiscard]] std::string_view cell(const Row& row, Field field) const {
    return places[field].value_or(row.size()) < row.size() ? row[places[field].value_or(0)] : "";
  }
};

}  // namespace stoker::usage::smi
