#include "report/json.h"

#include "base/text.h"
#include "report/diagnosis_json.h"
#include "report/spelling.h"

namespace stoker::report {
namespace {

using analysis::GpuLedger;
using analysis::IdleCause;

Json gpu_json(const analysis::GpuSummary& gpu) {
  Json json{{"index", gpu.index}, {"name", json_of(gpu.name)}};
  json.update(gpu_ledger_json(gpu.ledger));
  json["steady"] = gpu_ledger_json(gpu.steady);
  return json;
}

Json steps_json(const analysis::StepSummary& steps) {
  return {{"count", steps.count},
          {"samples", json_of(steps.samples)},
          {"median_us", json_of(steps.median)},
          {"p95_us", json_of(steps.p95)},
          {"mean_us", json_of(steps.mean)},
          {"samples_per_second", json_of(steps.samples_per_second)},
          {"warm_up", steps.warm_up_count},
          {"left_out_for_compiling", steps.compiled_count},
          {"summed", steps.summed},
          {"found_by", analysis::kStepSourceNames[steps.source]},
          {"markers", steps.markers},
          {"timed_on", steps.timed_on_gpu ? "gpu" : "host"}};
}

Json loader_json(const analysis::LoaderStalls& stalls) {
  const Loader& loader = stalls.loader;
  return {{"where", stalls.site ? site_json(*stalls.site) : Json{}},
          {"dataset", json_of(loader.dataset)},
          {"num_workers", json_of(loader.workers)},
          {"batch_size", json_of(loader.batch_size)},
          {"prefetch_factor", json_of(loader.prefetch_factor)},
          {"persistent_workers", json_of(loader.persistent_workers)},
          {"pin_memory", json_of(loader.pin_memory)}};
}

Json compile_json(const analysis::CompileSummary& compile) {
  return {{"count", compile.count},
          {"total_us", json_of(compile.time)},
          {"recompiles", compile.recompiles},
          {"recompile_us", json_of(compile.recompile_time)},
          {"where", compile.recompile_site ? site_json(*compile.recompile_site) : Json{}}};
}

Json usage_json(const analysis::Usage& usage) {
  return {{"cpu_percent", json_of(usage.cpu_percent)},
          {"run_queue_percent", json_of(usage.run_queue_percent)},
          {"cores_taken", json_of(usage.cores_taken)},
          {"throttled_percent", json_of(usage.throttled_percent)},
          {"peak_memory_bytes", json_of(usage.peak_memory_bytes)},
          {"disk_read_bytes_per_second", json_of(usage.disk_read_bytes_per_second)},
          {"cache_read_bytes_per_second", json_of(usage.cache_read_bytes_per_second)},
          {"io_wait_percent", json_of(usage.io_wait_percent)},
          {"disk_read_bytes_by_epoch", usage.disk_bytes_by_epoch}};
}

Json rank_json(const analysis::RankSummary& rank) {
  return {{"rank", rank.rank},
          {"host", json_of(rank.host)},
          {"file", rank.file},
          {"world_size", json_of(rank.world_size)},
          {"counts",
           {{"kernels", rank.counts[GpuOpKind::kKernel]},
            {"copies", rank.counts[GpuOpKind::kCopy]},
            {"memsets", rank.counts[GpuOpKind::kMemset]}}},
          {"steps", steps_json(rank.steps)},
          {"host_time", host_json(rank.host_time)},
          {"steady_host_time", host_json(rank.steady_time)},
          {"gpus", array_of(rank.gpus, gpu_json)},
          {"windows", rank.windows
                          ? Json{{"count", rank.windows->count}, {"steps", rank.windows->steps}}
                          : Json{}},
          {"compile", rank.has_cpu_time ? compile_json(rank.compile) : Json{}},
          {"machine", rank.usage ? usage_json(*rank.usage) : Json{}},
          {"clock_shift_us", json_of(rank.clock_shift)},
          {"loaders", array_of(rank.stalls.loaders, loader_json)}};
}

Json job_json(const Job& job) {
  return {{"recording", job.recording},    {"command", job.command},
          {"directory", job.directory},    {"exit_code", json_of(job.exit_code)},
          {"signal", json_of(job.signal)}, {"duration_us", json_of(job.duration)}};
}

Json source_json(const Source& source) {
  return {{"format", kFormatNames[source.format]}, {"complete", source.complete}};
}

Json table_json(const analysis::Table& table) {
  return array_of(table.rows, [&](const analysis::Row& row) {
    Json object;
    for (std::size_t i = 0; i < row.size(); ++i) {
      object[table.columns[i]] =
          std::visit([](const auto& value) { return json_of(value); }, row[i].value);
    }
    return object;
  });
}

}  // namespace

Json host_json(const std::optional<analysis::HostLedger>& ledger) {
  Json json{{"span_us", ledger ? json_of(ledger->span) : Json{}}};
  for (const PhaseKind kind : kEvery<PhaseKind>) {
    json[std::string{kPhaseNames[kind]} + "_us"] = ledger ? json_of(ledger->time[kind]) : Json{};
  }
  return json;
}

Json gpu_ledger_json(const std::optional<GpuLedger>& known) {
  const GpuLedger ledger = known.value_or(GpuLedger{});
  const auto time = [&](Duration duration) { return known ? json_of(duration) : Json{}; };
  Json causes;
  for (const IdleCause cause : kEvery<IdleCause>) {
    causes[std::string{analysis::kIdleCauseNames[cause]}] = time(ledger.idle_by_cause[cause]);
  }
  return {{"span_us", time(ledger.span)},
          {"compute_us", time(ledger.compute)},
          {"communication_us", time(ledger.communication)},
          {"memory_us", time(ledger.memory)},
          {"idle_us", time(ledger.idle())},
          {"unobserved_us", time(ledger.unobserved)},
          {"idle_by_cause_us", causes}};
}

Json analysis_object(const replay::ReplayedRun& run, const diagnose::Diagnosis& diagnosis) {
  const Source& source = run.source;
  const std::string directory = source.job ? source.job->directory : "";
  Json views = Json::object();
  Json columns = Json::object();
  for (const analysis::Table& table : run.views) {
    views[table.name] = table_json(table);
    columns[table.name] = table.columns;
  }

  Json json{{"schema", kSchema},
            {"source", source_json(source)},
            {"job", source.job ? job_json(*source.job) : Json{}},
            {"verdict", spell_sentence(diagnosis.verdict, directory)},
            {"warnings", array_of(source.warnings, warning_json)},
            {"ranks", array_of(run.ranks, rank_json)}};
  json.update(diagnosis_json(run, diagnosis, directory));
  json["views"] = std::move(views);
  json["view_columns"] = std::move(columns);
  return json;
}

std::string export_json(const analysis::AnalysedRun& run, const std::vector<std::string>& files) {
  return json_text({{"schema", kSchema},
                    {"source", source_json(run.source)},
                    {"warnings", array_of(run.source.warnings, warning_json)},
                    {"files", files}});
}

std::string manual_json(const std::vector<ManualEntry>& entries) {
  const auto entry_json = [](const ManualEntry& entry) {
    Json json{{"id", entry.id}, {"cause", entry.cause}};
    for (const auto& [label, text] : entry.parts) json[ascii_lower(label)] = text;
    return json;
  };
  return json_text({{"schema", kSchema}, {"findings", array_of(entries, entry_json)}});
}

std::string checks_json(const std::vector<doctor::Check>& checks) {
  const auto check_json = [](const doctor::Check& check) {
    return Json{{"id", check.id},
                {"status", doctor::kStatusNames[check.status]},
                {"detail", check.detail},
                {"remedy", check.remedy.empty() ? Json{} : Json(check.remedy)}};
  };
  return json_text({{"schema", kSchema}, {"checks", array_of(checks, check_json)}});
}

}  // namespace stoker::report
