#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "import/chrome/event.h"

namespace stoker::import {

/// Microseconds, in JSON's spelling, as exact nanoseconds: a double loses them at epoch scale.
std::optional<Duration> parse_microseconds(std::string_view token);

/// Reads events with simdjson, many at a time.
class EventParser {
 public:
  /// Text must be followed by this many readable bytes.
  static constexpr std::size_t kPadding = 64;

  EventParser();
  EventParser(const EventParser&) = delete;
  EventParser& operator=(const EventParser&) = delete;
  EventParser(EventParser&&) = delete;
  EventParser& operator=(EventParser&&) = delete;
  ~EventParser();

  /// False unless `list` is one sound JSON array of objects.
  bool parse_list(std::string_view list);
  /// Copies `event`, so it needs no padding.
  bool parse_one(std::string_view event);

  /// From the last parse, less flow events: correlation ids say the same, and are never unpaired.
  [[nodiscard]] std::span<const Event> events() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace stoker::import
