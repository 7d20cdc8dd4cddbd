#include "report/watching.h"

namespace stoker::report {
namespace {

Json text_or_null(const std::string& text) { return text.empty() ? Json{} : Json(text); }

Json whole_or_null(std::optional<double> number) {
  return number ? Json(std::llround(*number)) : Json{};
}

Json holder_json(const monitor::Holder& holder) {
  return {{"pid", holder.pid},
          {"user", holder.owner ? Json(holder.owner->user) : Json{}},
          {"command", holder.owner ? Json(holder.owner->command) : Json{}},
          {"memory_bytes", whole_or_null(holder.memory_bytes)},
          {"utilization_percent", json_of(holder.utilization)},
          {"share_percent", 100 * holder.share},
          {"kind", holder.computes ? "compute" : "graphics"},
          {"slice", text_or_null(holder.slice)}};
}

Json slice_json(const devices::MigSlice& slice) {
  return {{"uuid", slice.uuid},
          {"profile", text_or_null(slice.profile)},
          {"memory_used_bytes", whole_or_null(slice.memory.used)},
          {"memory_total_bytes", whole_or_null(slice.memory.total)}};
}

Json watched_json(const monitor::WatchedGpu& gpu, const monitor::Snapshot& host) {
  const devices::GpuFigures& now = gpu.figures;
  return {{"index", gpu.id.index},
          {"uuid", text_or_null(gpu.id.uuid)},
          {"name", text_or_null(gpu.id.name)},
          {"host", host.host},
          {"state", usage::kStateNames[gpu.verdict.state]},
          {"evidence", text_or_null(gpu.evidence)},
          {"state_seconds", host.at - gpu.verdict.since},
          {"utilization_percent", json_of(now.utilization)},
          {"memory_traffic_percent", json_of(now.memory_traffic)},
          {"memory_used_bytes", whole_or_null(now.memory.used)},
          {"memory_total_bytes", whole_or_null(now.memory.total)},
          {"power_watts", json_of(now.watts)},
          {"power_limit_watts", json_of(now.watt_limit)},
          {"temperature_celsius", json_of(now.celsius)},
          {"sm_clock_mhz", json_of(now.sm_megahertz)},
          {"memory_clock_mhz", json_of(now.memory_megahertz)},
          {"throttled_by", now.throttling ? Json(throttle_reasons(*now.throttling)) : Json{}},
          {"slices", gpu.slices ? array_of(*gpu.slices, slice_json) : Json{}},
          {"processes", gpu.knows_holders ? array_of(gpu.holders, holder_json) : Json{}}};
}

Json recorded_json(const monitor::RecordedJob& job) {
  const std::optional<analysis::Progress>& progress = job.progress;
  Json finding;
  if (job.finding) {
    finding = {{"id", job.finding->id},
               {"title", job.finding->title},
               {"predicted_speedup", json_of(job.finding->predicted_speedup)}};
  }
  const bool is_current = progress && job.steps_go_on;
  return {{"pid", job.pid},
          {"user", job.user},
          {"command", job.command},
          {"recording", job.recording},
          {"steps", progress ? Json(progress->steps) : Json{}},
          {"samples_per_second", is_current ? json_of(progress->samples_per_second) : Json{}},
          {"steps_per_second", is_current ? Json(progress->steps_per_second) : Json{}},
          {"seconds_since_step", progress ? Json(job.seconds_since_step) : Json{}},
          {"finding", finding}};
}

Json load_json(const monitor::Snapshot& host) {
  const monitor::HostLoad& load = host.load;
  return {{"name", host.host},
          {"driver", text_or_null(host.driver)},
          {"cores", whole_or_null(load.cores)},
          {"cpu_percent", json_of(load.cpu_percent)},
          {"memory_available_bytes", whole_or_null(load.available_bytes)},
          {"disk_read_bytes_per_second", json_of(load.read_bytes_per_second)},
          {"disk_written_bytes_per_second", json_of(load.written_bytes_per_second)},
          {"disk_busy_percent", json_of(load.disk_busy_percent)}};
}

}  // namespace

std::vector<std::string> throttle_reasons(const devices::Throttling& throttling) {
  std::vector<std::string> reasons;
  if (throttling.power) reasons.emplace_back("power");
  if (throttling.heat) reasons.emplace_back("heat");
  if (throttling.hardware) reasons.emplace_back("hardware");
  return reasons;
}

Json top_json(const std::vector<monitor::Snapshot>& hosts) {
  Json all{{"schema", kSchema},
           {"unix_seconds", hosts.empty() ? monitor::unix_seconds() : hosts[0].at},
           {"hosts", array_of(hosts, load_json)},
           {"gpus", Json::array()},
           {"jobs", Json::array()},
           {"warnings", Json::array()}};
  for (const monitor::Snapshot& host : hosts) {
    for (const monitor::WatchedGpu& gpu : host.gpus) all["gpus"].push_back(watched_json(gpu, host));
    for (const monitor::RecordedJob& job : host.jobs) all["jobs"].push_back(recorded_json(job));
    for (const Warning& warning : host.warnings) all["warnings"].push_back(warning_json(warning));
  }
  return all;
}

Json series_json(const std::vector<monitor::GpuSeries>& all) {
  const auto point_json = [](const monitor::HistoryPoint& point) -> Json {
    return {{"unix_seconds", point.at},
            {"utilization_percent", json_of(point.tally.mean_utilization())},
            {"peak_memory_bytes", whole_or_null(point.tally.peak_memory_bytes)}};
  };
  return {{"schema", kSchema},
          {"gpus", array_of(all, [&](const monitor::GpuSeries& series) -> Json {
             return {{"index", json_of(series.gpu.index)},
                     {"uuid", series.gpu.uuid},
                     {"host", text_or_null(series.gpu.host)},
                     {"step_seconds", series.step_seconds},
                     {"points", array_of(series.points, point_json)}};
           })}};
}

}  // namespace stoker::report
