// The Trace Event Format, in JSON.

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "export/output_file.h"
#include "export/timeline.h"

namespace stoker::exports {
namespace {

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

/// Exact, which a double would not be at epoch scale.
std::string microseconds(Duration time) {
  const std::int64_t size = std::abs(time.count());
  return fmt::format("{}{}.{:03}", time < Duration{} ? "-" : "", size / 1000, size % 1000);
}

class TraceEventExporter final : public TimelineExporter {
 public:
  explicit TraceEventExporter(const std::filesystem::path& file) : file_(file) {
    file_.write(R"({"traceEvents":[)");
  }

  void finish(const analysis::AnalysedRun& /*run*/) override {
    file_.write("\n]}\n");
    file_.close();
  }

 protected:
  void begin_rank(Id rank, const std::string& name) override {
    write(fmt::format(R"("ph":"M","name":"process_name","pid":{},"args":{{"name":{}}})", rank,
                      json_string(name)));
  }

  void write_lane(Id rank, Id lane, const std::string& name,
                  const std::vector<const Event*>& events) override {
    const std::string place = fmt::format(R"("pid":{},"tid":{})", rank, lane);
    write(fmt::format(R"("ph":"M","name":"thread_name",{},"args":{{"name":{}}})", place,
                      json_string(name)));
    for (const Event* event : events) {
      const std::string start = microseconds(event->time.begin.time_since_epoch());
      write(fmt::format(R"("ph":"X","cat":"stoker.{}","name":{},{},"ts":{},"dur":{})", event->kind,
                        json_string(event->name), place, start,
                        microseconds(event->time.length())));
      if (const std::uint64_t flow = flow_of(rank, *event)) {
        write(fmt::format(R"("ph":{},"cat":"launch","name":"launch","id":{},{},"ts":{})",
                          event->detail == nullptr ? R"("s")" : R"("f","bp":"e")", flow, place,
                          start));
      }
    }
  }

  void write_counter(Id rank, Id /*lane*/, const std::string& name,
                     const std::vector<Counter::Point>& points) override {
    for (const Counter::Point& point : points) {
      write(fmt::format(R"("ph":"C","name":{},"pid":{},"ts":{},"args":{{"value":{}}})",
                        json_string(name), rank, microseconds(point.at.time_since_epoch()),
                        point.value));
    }
  }

 private:
  void write(std::string_view members) {
    file_.write(fmt::format("{}\n{{{}}}", std::exchange(separator_, ","), members));
  }

  OutputFile file_;
  std::string_view separator_;
};

}  // namespace

std::unique_ptr<Exporter> trace_event_exporter(const std::filesystem::path& file) {
  return std::make_unique<TraceEventExporter>(file);
}

}  // namespace stoker::exports
