#pragma once

// What the readers of our TOML files share. For folders that link toml++ and fmt.

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>
#include <string>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace stoker {

/// `example` says what such a file looks like. Throws `Error`.
inline toml::table read_settings(const std::filesystem::path& file, const std::string& example) {
  constexpr std::size_t kLargest = 1 << 20;
  try {
    return toml::parse(read_whole(file, kLargest), file.string());
  } catch (const toml::parse_error& error) {
    throw Error{fmt::format("{}, line {}: {}", file.string(), error.source().begin.line,
                            error.description()),
                example};
  }
}

/// In lower case, with "_" for "-".
inline std::string setting_name(std::string_view typed) {
  std::string name = ascii_lower(typed);
  std::ranges::replace(name, '-', '_');
  return name;
}

/// The file and line.
inline std::string place_of(const toml::node& node) {
  const toml::source_region& source = node.source();
  return fmt::format("{}, line {}", source.path ? *source.path : "", source.begin.line);
}

inline Error fault_at(const toml::node& node, const std::string& cause, const std::string& action) {
  return {place_of(node) + ": " + cause, action};
}

}  // namespace stoker
