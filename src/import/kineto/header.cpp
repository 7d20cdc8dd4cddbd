#include "import/kineto/header.h"

#include <simdjson.h>

#include <algorithm>
#include <limits>

namespace stoker::import {
namespace {

using Element = simdjson::simdjson_result<simdjson::dom::element>;

template <typename Number>
std::optional<Number> count_of(const Element& element) {
  std::int64_t value = 0;
  if (element.get(value) != simdjson::SUCCESS || value < 0 ||
      value > std::numeric_limits<Number>::max()) {
    return std::nullopt;
  }
  return static_cast<Number>(value);
}

std::optional<std::string> text_of(const Element& element) {
  std::string_view text;
  if (element.get(text) != simdjson::SUCCESS || text.empty()) return std::nullopt;
  return std::string{text};
}

}  // namespace

void KinetoHeader::read(std::string_view key, std::string_view json) {
  if (key != "distributedInfo" && key != "deviceProperties" && key != "host_name" &&
      key != "baseTimeNanoseconds") {
    return;
  }
  simdjson::dom::parser parser;
  const Element value = parser.parse(json.data(), json.size());
  if (key == "distributedInfo") {
    rank = count_of<int>(value["rank"]);
    world_size = count_of<int>(value["world_size"]);
  } else if (key == "host_name") {
    host = text_of(value);
  } else if (key == "baseTimeNanoseconds") {
    base_time = Duration{std::min(count_of<std::int64_t>(value).value_or(0), kMaxNanoseconds)};
  } else if (simdjson::dom::array list; value.get(list) == simdjson::SUCCESS) {
    int position = 0;
    for (const simdjson::dom::element device : list) {
      const int index = count_of<int>(device["id"]).value_or(position++);
      devices[index] = {.index = index,
                        .name = text_of(device["name"]),
                        .memory_bytes = count_of<std::int64_t>(device["totalGlobalMem"]),
                        .multiprocessors = count_of<int>(device["numSms"])};
    }
  }
}

void KinetoHeader::apply_to(Rank& target) const {
  target.world_size = world_size;
  target.host = host;
  target.clock_offset = base_time;

  // ROCm numbers its events' devices otherwise than this list, which is harmless if all are alike.
  const bool all_alike = !devices.empty() && std::ranges::all_of(devices, [&](const auto& entry) {
    return entry.second.name == devices.begin()->second.name;
  });
  for (Gpu& gpu : target.gpus) {
    auto entry = devices.find(gpu.index);
    if (entry == devices.end() && all_alike) entry = devices.begin();
    if (entry == devices.end()) continue;
    gpu.name = entry->second.name;
    gpu.memory_bytes = entry->second.memory_bytes;
    gpu.multiprocessors = entry->second.multiprocessors;
  }
}

}  // namespace stoker::import
