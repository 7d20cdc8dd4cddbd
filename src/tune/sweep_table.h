#pragma once

// A sweep's results, as sweep.json keeps them, and what they add up to.

#include <cstdint>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_map.h"

namespace stoker::tune {

inline constexpr const char* kSweepFile = "sweep.json";

enum class CellStatus : std::uint8_t {
  kOk,
  kOom,
  kNan,
  kFailed,
  kUnsupported,
  kLast = kUnsupported
};
inline constexpr EnumMap<CellStatus, std::string_view> kCellStatusNames{
    {"ok", "oom", "nan", "failed", "unsupported"}};

struct Cell {
  std::int64_t batch = 0;
  std::string precision;
  CellStatus status = CellStatus::kFailed;
  std::string reason;
  std::optional<double> samples_per_second;
  std::optional<double>
      peak_memory_bytes;  ///< Of the GPU if the job used one, else of its largest process.
  std::optional<double> capacity_bytes;  ///< Of the same.
  std::optional<double> seconds_to_target;
  std::optional<std::int64_t> steps;
  std::optional<std::string> gpu;
  std::int64_t ranks = 1;
};

struct SweepTable {
  std::vector<std::string> command;
  std::string measured_by;  ///< The flags that decide what a cell means.
  std::string host;
  std::vector<Cell> cells;

  [[nodiscard]] const Cell* find(std::int64_t batch, const std::string& precision) const;

  /// The GPU's name, or else the host's.
  [[nodiscard]] std::string device() const;

  /// Of the cells that leave memory to spare, the first to its target or else the fastest.
  [[nodiscard]] const Cell* best() const;

  /// The smallest batch with 90% of the speed of the best cell, in its precision.
  [[nodiscard]] const Cell* knee() const;

  /// Whether a larger batch than any that it saw would still fit.
  [[nodiscard]] bool has_headroom(const Cell& cell) const;
};

nlohmann::ordered_json cell_json(const Cell& cell);

/// Of `folder`. Both throw `Error`.
SweepTable read_sweep(const std::filesystem::path& folder);
void write_sweep(const std::filesystem::path& folder, const SweepTable& table);

}  // namespace stoker::tune
