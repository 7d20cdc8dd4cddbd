#include "html/rank_detail.h"

#include <algorithm>
#include <span>

#include "base/varint.h"
#include "html/page.h"
#include "timeline/flames.h"
#include "timeline/levels.h"
#include "timeline/step_columns.h"

namespace stoker::html {
namespace {

using report::array_of;
using report::Json;

constexpr std::size_t kChartColumns = 600;
constexpr std::size_t kSlowSteps = 8;
constexpr std::size_t kMostPoints = 2000;
constexpr double kFullBlock = 255;

void put_signed(std::string& out, Duration time) {
  const std::int64_t count = time.count();
  put_varint(out, count < 0 ? (static_cast<std::uint64_t>(-count) * 2) - 1
                            : static_cast<std::uint64_t>(count) * 2);
}

/// Column by column, which packs smaller than item by item.
Json put_row(std::string& out, const timeline::Row& row, const timeline::Layout& layout,
             Instant zero) {
  Instant now = zero;
  for (const timeline::Item& item : row)
    put_signed(out, item.time.begin - std::exchange(now, item.time.end));
  for (const timeline::Item& item : row) put_signed(out, item.time.length());
  for (const timeline::Item& item : row) put_varint(out, item.label);
  const bool details = std::ranges::any_of(row, &timeline::Item::detail);
  const bool launches = std::ranges::any_of(row, &timeline::Item::launch_band);
  if (details) {
    for (const timeline::Item& item : row) put_varint(out, item.detail);
  }
  if (launches) {
    for (const timeline::Item& item : row) put_varint(out, item.launch_band);
    for (const timeline::Item& item : row)
      put_signed(out, item.launch_band == 0 ? Duration{} : item.time.begin - item.launched);
  }
  Json levels = Json::array();
  for (const timeline::Level& level : timeline::levels_of(row, layout.labels)) {
    levels.push_back({{"resolution", level.resolution.count()}, {"count", level.blocks.size()}});
    const timeline::Item* first = row.data();
    for (const timeline::Block& block : level.blocks) {
      const Duration length = first[block.count - 1].time.end - first->time.begin;
      put_varint(out, block.count);
      put_varint(out, block.dominant);
      put_varint(out, static_cast<std::uint64_t>(kFullBlock * share(block.busy, length)));
      first += block.count;
    }
  }
  return {{"count", row.size()}, {"details", details}, {"launches", launches}, {"levels", levels}};
}

/// Of many points, the means of runs of them; of memory, the peaks.
Json counter_json(const Counter& counter, Interval time, Instant zero) {
  const auto place = [&](Instant at) {
    return std::ranges::lower_bound(counter.points, at, {}, &Counter::Point::at);
  };
  auto last = place(time.end);
  if (last != counter.points.end() && counter.sampled) ++last;
  const std::span points{place(time.begin), last};
  const std::size_t stride = (points.size() + kMostPoints - 1) / kMostPoints;
  Json times = Json::array();
  Json values = Json::array();
  for (std::size_t i = 0; i < points.size(); i += stride) {
    const auto run = points.subspan(i, std::min(stride, points.size() - i));
    double sum = 0;
    for (const Counter::Point& point : run) sum += point.value;
    times.push_back(((counter.sampled ? run.back() : run.front()).at - zero).count());
    values.push_back(counter.unit == "bytes"
                         ? std::ranges::max(run, {}, &Counter::Point::value).value
                         : sum / static_cast<double>(run.size()));
  }
  return {
      {"name", counter.name},       {"unit", counter.unit}, {"gpu", report::json_of(counter.gpu)},
      {"sampled", counter.sampled}, {"at", times},          {"values", values}};
}

Json steps_json(const analysis::AnalysedRank& analysed, Instant zero) {
  return array_of(
      timeline::step_columns(analysed, kChartColumns), [&](const timeline::StepColumn& column) {
        Json phases;
        for (const PhaseKind kind : kEvery<PhaseKind>) {
          if (column.phases[kind] > Duration{})
            phases[std::string{kPhaseNames[kind]}] = column.phases[kind].count();
        }
        return Json{{"first", column.first},
                    {"count", column.count},
                    {"begin", (column.time.begin - zero).count()},
                    {"end", (column.time.end - zero).count()},
                    {"steady", column.steady},
                    {"phases", phases.empty() ? Json::object() : phases},
                    {"computing", column.gpu_seen > Duration{}
                                      ? Json(100 * share(column.gpu_busy, column.gpu_seen))
                                      : Json{}}};
      });
}

}  // namespace

std::string pack_detail(const analysis::AnalysedRank& analysed, const IntervalSet& kept,
                        Instant zero) {
  const timeline::Layout layout = timeline::lay_out(analysed, kept);
  const Interval whole = timeline::whole_time(analysed);
  const auto time_json = [&](Interval time) {
    return Json{{"begin", (time.begin - zero).count()}, {"end", (time.end - zero).count()}};
  };
  const auto step_json = [&](const analysis::Step* step) {
    if (step == nullptr) return Json{};
    Json json = time_json(step->time);
    json.update({{"number", step->number}, {"duration", step->duration.count()}});
    return json;
  };
  std::string rows;
  const auto band_json = [&](const timeline::Band& band) {
    return Json{{"group", band.group},
                {"name", band.name},
                {"kind", band.kind},
                {"rows", array_of(band.rows, [&](const timeline::Row& row) {
                   return put_row(rows, row, layout, zero);
                 })}};
  };
  const IntervalSet missing = IntervalSet{{whole}}.subtract(kept);
  const IntervalSet summed = analysed.host().summed().intersect(IntervalSet{{whole}});
  const Json head{
      {"whole", time_json(whole)},
      {"missing", array_of(missing.intervals(), time_json)},
      {"summed", array_of(summed.intervals(), time_json)},
      {"too_deep", layout.too_deep},
      {"labels", array_of(layout.labels,
                          [](const timeline::Label& label) {
                            return Json{{"text", label.text}, {"tone", label.tone}};
                          })},
      {"details", layout.details},
      {"bands", array_of(layout.bands, band_json)},
      {"steps", steps_json(analysed, zero)},
      {"slow", array_of(timeline::slow_steps(analysed, kSlowSteps), step_json)},
      {"typical", step_json(timeline::typical_step(analysed))},
      {"counters", array_of(analysed.rank().counters,
                            [&](const Counter& one) { return counter_json(one, whole, zero); })},
      {"flames", array_of(timeline::flames_of(analysed), [](const timeline::FlameNode& node) {
         return Json{{"parent", node.parent},
                     {"name", node.name},
                     {"file", node.file},
                     {"time", node.time.count()},
                     {"users", node.is_users}};
       })}};
  std::string bytes;
  put_sized(bytes, head.dump(-1, ' ', false, Json::error_handler_t::replace));
  return gzip(bytes.append(rows));
}

}  // namespace stoker::html
