#include "import/chrome/document.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "import/chrome/json_text.h"
#include "import/limits.h"

namespace stoker::import {
namespace {

using Status = Extent::Status;
constexpr std::string_view kEventListKey = R"("traceEvents")";

std::optional<Instant> time_in(std::string_view event) {
  const std::string_view value = after(after(event, R"("ts")"), ":");
  const std::optional<Duration> since = parse_microseconds(value.substr(skip_space(value, 0)));
  return since ? std::optional{Instant{*since}} : std::nullopt;
}

}  // namespace

void Document::feed(std::string_view text) {
  pending_ += text;
  bytes_since_event_ += text.size();
  if (pending_.size() >= retry_at_ || bytes_since_event_ > kMaxEventBytes) scan(false);
  if (bytes_since_event_ > kMaxEventBytes) {
    throw Error{
        fmt::format("{} has more than {} MiB of text without a whole event", name_,
                    kMaxEventBytes >> 20U),
        "No profiler writes that. Check that this is the trace, and that it was copied whole."};
  }
}

bool Document::feed_parsed(std::span<const Event> events) {
  if (place_ != Place::kEvents || !pending_.empty()) return false;
  for (const Event& event : events) sink_->event(event);
  bytes_since_event_ = 0;
  return true;
}

DocumentReport Document::finish() {
  scan(true);
  report_.cut_short = place_ == Place::kEvents;
  if (place_ == Place::kMembers) report_.has_leftovers = true;
  return report_;
}

void Document::scan(bool text_is_all) {
  std::string_view text = pending_;
  if (place_ == Place::kStart) text = without_byte_order_mark(text);
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \n\t\r,"), text.size()));
    if (text.empty()) break;

    std::size_t used = 1;
    if (place_ == Place::kStart) {
      bare_list_ = report_.has_event_list = text.front() == '[';
      place_ = bare_list_ ? Place::kEvents : Place::kMembers;
    } else if (place_ == Place::kMembers) {
      used = scan_member(text, text_is_all);
    } else if (place_ == Place::kEvents) {
      used = scan_event(text, text_is_all);
    } else {
      report_.has_leftovers = true;
      used = text.size();
      bytes_since_event_ = 0;
    }
    if (used == 0) break;
    text.remove_prefix(used);
  }
  pending_.erase(0, pending_.size() - text.size());
  retry_at_ = 2 * pending_.size();
}

std::size_t Document::scan_member(std::string_view text, bool text_is_all) {
  if (text.front() == '}') {
    place_ = Place::kEnd;
    return 1;
  }
  const Extent key = text.front() == '"' ? extent_of_value(text) : Extent{Status::kBroken};
  if (key.status == Status::kUnfinished) return 0;
  if (key.status != Status::kWhole) return skip_to_event_list(text);

  const std::size_t colon = skip_space(text, key.size);
  const std::size_t start = skip_space(text, std::min(colon + 1, text.size()));
  if (start == text.size()) return 0;
  if (text.starts_with(kEventListKey) && text[start] == '[') {
    place_ = Place::kEvents;
    report_.has_event_list = true;
    return start + 1;
  }

  const Extent value = extent_of_value(text.substr(start));
  if (value.status == Status::kTooDeep) refuse_nesting();
  if (value.status == Status::kUnfinished && !text_is_all) return 0;
  if (value.status != Status::kWhole) return skip_to_event_list(text);
  sink_->field(text.substr(1, key.size - 2), text.substr(start, value.size));
  return start + value.size;
}

// Kineto writes paths and users' metadata outside the list unescaped too. They hold no events.
std::size_t Document::skip_to_event_list(std::string_view text) {
  if (report_.has_event_list) {
    place_ = Place::kEnd;
    return 1;
  }
  const std::size_t key = text.find(kEventListKey, 1);
  if (key == std::string_view::npos) return 0;
  report_.has_leftovers = true;
  return key;
}

std::size_t Document::scan_event(std::string_view text, bool text_is_all) {
  if (text.front() == ']') {
    place_ = bare_list_ ? Place::kEnd : Place::kMembers;
    return 1;
  }
  const Extent extent = extent_of_value(text);
  if (extent.status == Status::kTooDeep) refuse_nesting();
  const bool whole = extent.status == Status::kWhole && text.front() == '{';

  std::optional<std::size_t> end;
  if (whole && deliver(text.substr(0, extent.size))) {
    end = extent.size;
  } else {
    // An event that seems unfinished may have lost a bracket and have run on into the next ones.
    end = end_of_broken_event(text, text_is_all);
    if (!end && whole && text_is_all) end = extent.size;
    const bool may_be_sound = extent.status == Status::kUnfinished && !text_is_all;
    if (!end || (may_be_sound && !contains(text.substr(*end), R"("ph")"))) return 0;
    mend(text.substr(0, *end));
  }
  bytes_since_event_ = text.size() - *end;
  return *end;
}

bool Document::deliver(std::string_view event) {
  if (!parser_.parse_one(event)) return false;
  for (const Event& parsed : parser_.events()) sink_->event(parsed);
  return true;
}

void Document::mend(std::string_view event) {
  const std::string escaped = with_name_escaped(event).value_or(std::string{event});
  const std::string plain = with_plain_bytes(escaped);
  // These lose only detail without their "args". GPU work and its launch would be misread.
  const bool is_host_code = contains_any(
      event, {R"("cpu_op")", R"("Operator")", R"("user_annotation")", R"("python_function")"});
  const std::optional<std::string> bare = is_host_code ? without_args(plain) : std::nullopt;
  if (deliver(escaped) || deliver(plain) || (bare && deliver(*bare))) {
    ++report_.repaired;
  } else {
    ++report_.skipped;
    sink_->lost(time_in(event));
  }
}

void Document::refuse_nesting() const {
  throw Error{fmt::format("{} nests values more than {} deep", name_, kMaxNesting),
              "No profiler writes that. Check that this is the trace."};
}

}  // namespace stoker::import
