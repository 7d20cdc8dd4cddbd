#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "import/chrome/event.h"
#include "import/chrome/event_parser.h"

namespace stoker::import {

/// What became of a trace's text.
struct DocumentReport {
  bool has_event_list = false;
  bool cut_short = false;      ///< It ends inside the list of events.
  bool has_leftovers = false;  ///< Text after the end, or broken text outside the list.
  std::size_t repaired = 0;
  std::size_t skipped = 0;
};

/// Follows a trace's text from its first byte to its last, one event at a time, mending what it
/// can. This is the slow way: sound stretches of events are parsed in bulk and only announced here.
class Document {
 public:
  /// `name` is what errors call the file.
  Document(std::string name, EventSink& sink) : name_(std::move(name)), sink_(&sink) {}

  /// Takes the next piece of text. Throws `Error` past the limits on size and nesting.
  void feed(std::string_view text);

  /// Takes the next piece of text as the events that it was parsed to. False, and nothing is done,
  /// if the text so far does not end between two events: then that parse meant nothing.
  bool feed_parsed(std::span<const Event> events);

  DocumentReport finish();

 private:
  enum class Place : std::uint8_t { kStart, kMembers, kEvents, kEnd };

  void scan(bool text_is_all);
  // Each returns how much of `text` it used; zero if it needs more.
  std::size_t scan_member(std::string_view text, bool text_is_all);
  std::size_t scan_event(std::string_view text, bool text_is_all);
  std::size_t skip_to_event_list(std::string_view text);

  bool deliver(std::string_view event);
  void mend(std::string_view event);
  [[noreturn]] void refuse_nesting() const;

  std::string name_;
  EventSink* sink_;
  EventParser parser_;
  Place place_ = Place::kStart;
  bool bare_list_ = false;
  std::string pending_;
  std::size_t retry_at_ = 0;  // Scanning again only when the text has doubled keeps it linear.
  std::size_t bytes_since_event_ = 0;
  DocumentReport report_;
};

}  // namespace stoker::import
