#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <variant>

#include "model/phase.h"

namespace stoker::report {

using Json = nlohmann::ordered_json;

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
