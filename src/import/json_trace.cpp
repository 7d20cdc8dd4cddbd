#include "import/json_trace.h"

#include <fmt/format.h>

#include "base/text.h"
#include "import/files/content.h"
#include "import/kineto/importer.h"
#include "import/xla/importer.h"

namespace stoker::import {
namespace {

class Importers final : public EventSink {
 public:
  explicit Importers(const std::string& file) : kineto(file), xla(file) {}

  void event(const Event& event) override {
    // Kineto marks the start and the end of even an empty trace.
    if (event.phase != 0 && event.phase != 'M' && event.phase != 'i' && event.category != "Trace")
      ++events;
    if (event.phase == 'X' && event.begin > Instant{}) latest_ = event.begin;
    kineto.add(event);
    if (event.category.empty()) xla.add(event);
  }
  void field(std::string_view key, std::string_view json) override { kineto.add_field(key, json); }
  void lost(std::optional<Instant> at) override {
    // Its neighbour in the file is the best guess.
    if (const std::optional<Instant> near = at ? at : latest_) damage.lost.push_back(*near);
  }

  KinetoImporter kineto;
  XlaImporter xla;
  Damage damage;
  std::size_t events = 0;

 private:
  std::optional<Instant> latest_;
};

[[noreturn]] void refuse(const ByteStream& stream, const DocumentReport& report,
                         std::size_t events) {
  const std::string& name = stream.name();
  if (events == 0 && (report.cut_short || stream.broken())) {
    throw Error{name + " stops before its first event",
                "The job may have ended while the profiler was writing. Record it again."};
  }
  if (!report.has_event_list) throw NotATrace{name, R"(it is JSON with no "traceEvents")"};
  if (events == 0) {
    throw Error{name + " has no events",
                "The profiler may have stopped before its active steps. Check its schedule, and "
                "record it again."};
  }
  throw NotATrace{name, "its events were written by a tool that stoker does not know"};
}

void note_damage(const ByteStream& stream, const DocumentReport& report, std::size_t events,
                 Source& source) {
  const std::string& name = stream.name();
  if (report.cut_short) {
    source.add_damage("truncated",
                      fmt::format("{} stops in the middle, at byte {} of its text. The {} "
                                  "before that were used; what came later is unknown.",
                                  name, stream.bytes_out(), counted(events, "whole event")));
  } else if (stream.broken()) {
    source.add_damage("damaged-compression",
                      name + " fails its compression's check, so some figures may be wrong.");
  } else if (report.has_leftovers) {
    source.warnings.push_back({"unread-text", name + " has text outside its list of events that "
                                                     "could not be read, and was passed over."});
  }
  if (report.skipped > 0) {
    source.add_damage("damaged-events",
                      fmt::format("{}: {} could not be read. GPU time around them is unknown.",
                                  name, counted(report.skipped, "event")));
  }
  if (report.repaired > 0) {
    source.warnings.push_back(
        {"repaired-names",
         fmt::format("{}: {} had broken text in a name or an argument, which was repaired.", name,
                     counted(report.repaired, "event"))});
  }
}

}  // namespace

std::vector<Rank> read_json_trace(ByteStream& stream, int default_rank, const ReadOptions& options,
                                  Source& source) {
  Importers importers{stream.name()};
  const DocumentReport report = read_trace_events(stream, importers, options);
  importers.damage.cut_short = report.cut_short;

  std::vector<Rank> ranks;
  if (importers.kineto.recognised()) {
    source.format = Format::kKineto;
    ranks = std::move(importers.kineto).finish(default_rank, importers.damage, source);
  } else if (importers.xla.recognised()) {
    source.format = Format::kJax;
    ranks.push_back(std::move(importers.xla).finish(default_rank, importers.damage, source));
  }
  if (ranks.empty()) refuse(stream, report, importers.events);
  note_damage(stream, report, importers.events, source);
  return ranks;
}

}  // namespace stoker::import
