#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time.h"

namespace stoker::import {

/// The keys of "args" that some importer uses. Numbers written as strings are taken as numbers.
struct EventArgs {
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> device;
  std::optional<std::int64_t> stream;
  std::int64_t correlation = 0;
  std::int64_t bytes = 0;
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::int64_t registers = 0;
  std::int64_t shared_bytes = 0;
  std::int64_t occupancy_percent = 0;

  std::string_view collective;
  std::string_view group;
  std::string_view element_type;
  std::int64_t elements_in = 0;
  std::int64_t elements_out = 0;

  // These four are JSON text.
  std::string_view input_dims;
  std::string_view input_types;
  std::string_view input_values;
  std::string_view call_stack;

  std::optional<std::int64_t> total_allocated;
  std::optional<std::int64_t> total_reserved;
  std::int64_t device_type = 0;

  std::string_view name;
  std::string_view xla_details;  ///< "kernel_details", "memcpy_details" or "memset_details".
  char xla_kind = 0;             ///< 'k', 'c' or 's', after which of the three it was.
  bool has_step_number = false;
};

/// One entry of a Trace Event Format list. Its views last until the parser is used again.
struct Event {
  char phase = 0;
  std::string_view category;
  std::string_view name;
  std::int64_t pid = 0;  ///< Either id may have been text: then the number in it, or a hash.
  std::int64_t tid = 0;
  std::optional<Instant> begin;
  std::optional<Duration> duration;
  EventArgs args;

  /// Nothing if the profiler lost it, which it writes as zeros, or if it cannot be true.
  [[nodiscard]] std::optional<Interval> time() const {
    if (!begin || !duration || *duration < Duration{} || *duration > kMaxEventLength)
      return std::nullopt;
    if (*begin == Instant{} && *duration == Duration{}) return std::nullopt;
    return Interval{*begin, *begin + *duration};
  }
};

/// What a trace's reader hands over, in the file's order and from one thread at a time.
class EventSink {
 public:
  EventSink() = default;
  EventSink(const EventSink&) = delete;
  EventSink& operator=(const EventSink&) = delete;
  EventSink(EventSink&&) = delete;
  EventSink& operator=(EventSink&&) = delete;
  virtual ~EventSink() = default;

  virtual void event(const Event& event) = 0;
  /// A top-level key other than "traceEvents", with its value as JSON text.
  virtual void field(std::string_view key, std::string_view json) = 0;
  /// An event that could not be read, with its time if even that much can be made out.
  virtual void lost(std::optional<Instant> at) = 0;
};

}  // namespace stoker::import
