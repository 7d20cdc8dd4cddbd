#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <variant>

#include "base/error.h"
#include "model/phase.h"

namespace stoker::report {

using Json = nlohmann::ordered_json;

inline constexpr int kSchema = 1;

/// In ASCII, so that no control character of a name reaches a terminal.
inline std::string json_text(const Json& json) {
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

inline Json warning_json(const Warning& warning) {
  return {{"id", warning.id}, {"message", warning.message}};
}

inline Json json_of(Duration duration) { return microseconds_of(duration); }
inline Json json_of(std::monostate /*unknown*/) { return nullptr; }

template <typename Value>
Json json_of(const Value& value) {
  return value;
}

template <typename Value>
Json json_of(const std::optional<Value>& value) {
  return value ? json_of(*value) : Json{};
}

inline Json site_json(const Site& site) {
  return {{"file", site.file}, {"line", site.line}, {"function", site.function}};
}

template <typename Items, typename Convert>
Json array_of(const Items& items, const Convert& convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

}  // namespace stoker::report
