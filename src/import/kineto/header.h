#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "model/rank.h"

namespace stoker::import {

/// What a Kineto trace says outside its events. Users' metadata, which can hold the job's whole
/// environment and so its secrets, is never kept.
struct KinetoHeader {
  std::optional<int> rank;
  std::optional<int> world_size;
  std::optional<std::string> host;
  Duration base_time{};
  std::map<int, Gpu> devices;

  /// Ignores a key that it does not know and a value that it cannot read.
  void read(std::string_view key, std::string_view json);
  void apply_to(Rank& target) const;
};

}  // namespace stoker::import
