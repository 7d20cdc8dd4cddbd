#include "import/chrome/event_parser.h"

#include <simdjson.h>

#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include "base/text.h"
#include "import/chrome/json_text.h"
#include "import/limits.h"

namespace stoker::import {
namespace {

namespace json = simdjson::ondemand;
using simdjson::SUCCESS;

static_assert(EventParser::kPadding >= simdjson::SIMDJSON_PADDING);

/// A key as it stands in the text, from just after its opening quote. The padding makes it safe to
/// compare past its end, and a comparison of fixed size is a load or two.
struct Key {
  const char* text;

  template <std::size_t Size>
  bool operator==(const char (&name)[Size]) const {  // NOLINT(*-avoid-c-arrays): a literal's size.
    return std::memcmp(text, name, Size - 1) == 0 && text[Size - 1] == '"';
  }
};

/// Leaves a container unread, for the iteration to skip.
std::optional<std::int64_t> integer(json::value& value) {
  std::string_view token = value.raw_json_token();
  // Most are a few digits, for which this is several times as fast as the general way.
  constexpr std::size_t kSafeDigits = 18;
  std::int64_t number = 0;
  std::size_t at = 0;
  for (; at < std::min(token.size(), kSafeDigits) && is_digit(token[at]); ++at)
    number = (number * 10) + (token[at] - '0');
  if (at > 0 && at < kSafeDigits) return number;
  if (token.starts_with('"')) token.remove_prefix(1);
  return leading_number(token);
}

std::int64_t id_of(json::value& value) {
  if (const std::optional<std::int64_t> number = integer(value)) return *number;
  const std::string_view token = before(value.raw_json_token().substr(1), "\"");
  if (token.starts_with("stream ")) return leading_number(after(token, " ")).value_or(0);
  return -static_cast<std::int64_t>(std::hash<std::string_view>{}(token) >> 2U);
}

/// False only for a string that is not sound. Other types leave `out` empty.
bool text(json::value& value, std::string_view& out) {
  const std::string_view token = value.raw_json_token();
  if (!token.starts_with('"')) return true;
  if (std::memchr(token.data(), '\\', token.size()) != nullptr) {
    return value.get_string(true).get(out) == SUCCESS;
  }
  out = token.substr(1, token.rfind('"') - 1);
  return true;
}

bool raw(json::value& value, std::string_view& out) { return value.raw_json().get(out) == SUCCESS; }

bool dimensions(json::value& value, std::array<std::uint32_t, 3>& out) {
  json::array array;
  if (value.get_array().get(array) != SUCCESS) return true;
  std::size_t axis = 0;
  for (auto entry : array) {
    json::value size;
    if (entry.get(size) != SUCCESS) return false;
    if (axis < out.size()) out[axis++] = static_cast<std::uint32_t>(integer(size).value_or(0));
  }
  return true;
}

bool number(json::value& value, std::int64_t& out) {
  out = integer(value).value_or(0);
  return true;
}

bool number(json::value& value, std::optional<std::int64_t>& out) {
  out = integer(value);
  return true;
}

bool xla_details(json::value& value, char kind, EventArgs& args) {
  args.xla_kind = kind;
  return text(value, args.xla_details);
}

// NOLINTNEXTLINE(readability-function-cognitive-complexity): a table, by first letter for speed.
bool read_arg(Key key, json::value& value, EventArgs& args) {
  switch (key.text[0]) {
    case 'B':
      return key == "Bytes" ? number(value, args.bytes) : true;
    case 'C':
      if (key == "Concrete Inputs") return raw(value, args.input_values);
      if (key == "Collective name") return text(value, args.collective);
      return key == "Call stack" ? raw(value, args.call_stack) : true;
    case 'D':
      if (key == "Device Id") return number(value, args.device);
      return key == "Device Type" ? number(value, args.device_type) : true;
    case 'I':
      if (key == "Input Dims" || key == "Input dims") return raw(value, args.input_dims);
      if (key == "Input type") return raw(value, args.input_types);
      return key == "In msg nelems" ? number(value, args.elements_in) : true;
    case 'O':
      return key == "Out msg nelems" ? number(value, args.elements_out) : true;
    case 'P':
      return key == "Process Group Name" ? text(value, args.group) : true;
    case 'T':
      if (key == "Total Allocated") return number(value, args.total_allocated);
      return key == "Total Reserved" ? number(value, args.total_reserved) : true;
    case 'b':
      if (key == "block") return dimensions(value, args.block);
      return key == "bytes" ? number(value, args.bytes) : true;
    case 'c':
      return key == "correlation" || key == "correlation_id" ? number(value, args.correlation)
                                                             : true;
    case 'd':
      if (key == "device") return number(value, args.device);
      return key == "dtype" ? text(value, args.element_type) : true;
    case 'e':
      return key == "est. achieved occupancy %" ? number(value, args.occupancy_percent) : true;
    case 'g':
      return key == "grid" ? dimensions(value, args.grid) : true;
    case 'k':
      return key == "kernel_details" ? xla_details(value, 'k', args) : true;
    case 'm':
      if (key == "memcpy_details") return xla_details(value, 'c', args);
      return key == "memset_details" ? xla_details(value, 's', args) : true;
    case 'n':
      return key == "name" ? text(value, args.name) : true;
    case 'r':
      if (key == "rank") return number(value, args.rank);
      return key == "registers per thread" ? number(value, args.registers) : true;
    case 's':
      if (key == "step_num") args.has_step_number = true;
      if (key == "shared memory") return number(value, args.shared_bytes);
      return key == "stream" ? number(value, args.stream) : true;
    default:
      return true;
  }
}

/// Calls `read(key, value)` for each member until it returns false.
template <typename Read>
bool read_members(json::object& object, const Read& read) {
  for (auto member : object) {
    if (member.error() != SUCCESS) return false;
    json::field& field = member.value_unsafe();
    if (!read(Key{field.key().raw()}, field.value())) return false;
  }
  return true;
}

bool read_args(json::value& value, EventArgs& args) {
  json::object object;
  if (value.get_object().get(object) != SUCCESS) return true;
  return read_members(object, [&](Key key, json::value& arg) { return read_arg(key, arg, args); });
}

bool is_flow(char phase) { return phase == 's' || phase == 'f' || phase == 't'; }

bool read_event(json::object& object, Event& event) {
  const bool read_all = read_members(object, [&](Key key, json::value& value) {
    if (key == "ph") {
      event.phase = value.raw_json_token().data()[1];  // NOLINT(*-simplify-subscript-expr): padded.
      return !is_flow(event.phase);
    }
    if (key == "cat") return text(value, event.category);
    if (key == "name") return text(value, event.name);
    if (key == "args") return read_args(value, event.args);
    if (key == "pid") {
      event.pid = id_of(value);
    } else if (key == "tid") {
      event.tid = id_of(value);
    } else if (key == "dur") {
      event.duration = parse_microseconds(value.raw_json_token());
    } else if (key == "ts") {
      if (const auto since = parse_microseconds(value.raw_json_token()))
        event.begin = Instant{*since};
    }
    return true;
  });
  return read_all || is_flow(event.phase);
}

bool too_deep(std::string_view event) {
  return event.size() > 2 * kMaxNesting &&
         extent_of_value(event).status == Extent::Status::kTooDeep;
}

}  // namespace

std::optional<Duration> parse_microseconds(std::string_view token) {
  if (token.starts_with('"')) token.remove_prefix(1);
  const bool negative = token.starts_with('-');
  const std::size_t first = negative ? 1 : 0;

  constexpr std::size_t kMaxWholeDigits = 16;
  std::size_t at = first;
  std::uint64_t value = 0;
  for (; at < token.size() && is_digit(token[at]); ++at) value = value * 10 + (token[at] - '0');
  if (at == first || at - first > kMaxWholeDigits) return std::nullopt;
  value *= 1000;
  if (at < token.size() && token[at] == '.') {
    unsigned weight = 1000;
    for (++at; at < token.size() && is_digit(token[at]); ++at) {
      if (weight == 1 && token[at] >= '5') ++value;
      weight /= 10;
      value += static_cast<std::uint64_t>(token[at] - '0') * weight;
    }
  }
  if (at < token.size() && (token[at] == 'e' || token[at] == 'E')) {
    const double nanoseconds = leading_number<double>(token).value_or(HUGE_VAL) * 1000;
    if (std::abs(nanoseconds) > static_cast<double>(kMaxNanoseconds)) return std::nullopt;
    return Duration{std::llround(nanoseconds)};
  }
  if (value > kMaxNanoseconds) return std::nullopt;
  return Duration{negative ? -static_cast<std::int64_t>(value) : static_cast<std::int64_t>(value)};
}

struct EventParser::State {
  json::parser parser;
  std::vector<Event> events;
  std::string single;
};

EventParser::EventParser() : state_(std::make_unique<State>()) {}
EventParser::~EventParser() = default;

std::span<const Event> EventParser::events() const { return state_->events; }

bool EventParser::parse_list(std::string_view list) {
  std::vector<Event>& events = state_->events;
  events.clear();
  json::document document;
  json::array array;
  if (state_->parser.iterate(list.data(), list.size(), list.size() + kPadding).get(document) !=
          SUCCESS ||
      document.get_array().get(array) != SUCCESS) {
    return false;
  }
  const char* previous = list.data() + 1;
  const auto sound_up_to = [&](const char* next) {
    const std::string_view since{previous, next};
    previous = next;
    return !too_deep(since);
  };
  for (auto entry : array) {
    json::value value;
    json::object object;
    if (entry.get(value) != SUCCESS || !sound_up_to(value.raw_json_token().data()) ||
        value.get_object().get(object) != SUCCESS || !read_event(object, events.emplace_back())) {
      return false;
    }
    if (is_flow(events.back().phase)) events.pop_back();
  }
  return document.at_end() && sound_up_to(list.data() + list.size());
}

bool EventParser::parse_one(std::string_view event) {
  std::string& list = state_->single;
  list.assign("[").append(event).append("]").append(kPadding, ' ');
  return parse_list({list.data(), list.size() - kPadding});
}

}  // namespace stoker::import
