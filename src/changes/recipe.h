#pragma once

// The changes that can be made from outside a job, and stoker.toml, which lists some.

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/enum_map.h"

namespace stoker::changes {

/// How far a change may alter the training.
enum class Level : std::uint8_t { kExact, kNumerics, kBatch, kLast = kBatch };
inline constexpr EnumMap<Level, std::string_view> kLevelNames{{"exact", "numerics", "batch"}};

using Value = std::variant<bool, std::int64_t, std::string>;
using Settings = std::map<std::string, Value>;

struct Setting {
  std::string_view name;
  Level level;
  std::string_view edit;       ///< The same change in the job's code, with "{}" for the value.
  std::int64_t most = 0;       ///< Of a count; zero for a flag or a word.
  std::string_view words;      ///< That it can be, with spaces between.
  bool reorders_sums = false;  ///< Then it is exact only where the loss shows that it is.
};

/// `name` must be one's.
const Setting& setting_named(std::string_view name);
Level level_of(const Settings& settings);

struct Recipe {
  Settings changes;
  /// The classes of data set whose loaders are changed; all if empty.
  std::vector<std::string> datasets;
  /// Only loaders of this batch size get another.
  std::optional<std::int64_t> batch_was;
};

/// Throws `Error`, which names the line.
Recipe read_recipe(const std::filesystem::path& file);
std::string recipe_text(const Recipe& recipe);

/// The variable that python/stoker_hooks/changes reads, and its value.
inline constexpr const char* kRecipeVariable = "STOKER_CHANGES";
std::string recipe_variable(const Recipe& recipe);

std::string spell_value(const Value& value);
/// "workers=4, pin_memory".
std::string spell_settings(const Settings& settings);

}  // namespace stoker::changes
