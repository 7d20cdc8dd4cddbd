#include "export/tables.h"

#include "timeline/tracks.h"

namespace stoker::exports {
namespace {

using timeline::Event;
using timeline::spell_dimensions;
using timeline::Track;

using analysis::Cell;
using analysis::Row;
using analysis::Table;

template <typename Number>
Cell unless_zero(Number number) {
  return number == 0 ? Cell{} : Cell{number};
}

Row row_of(int rank, const Track& track, const Event& event) {
  const GpuDetail detail = event.detail != nullptr ? *event.detail : GpuDetail{};
  return {rank,
          event.kind,
          event.name,
          event.timed ? Cell{nanoseconds_of(event.time.begin)} : Cell{},
          event.timed ? Cell{event.time.length().count()} : Cell{},
          track.gpu,
          track.stream,
          track.thread != nullptr ? Cell{track.thread->pid} : Cell{},
          track.thread != nullptr ? Cell{track.thread->tid} : Cell{},
          unless_zero(event.correlation),
          unless_zero(detail.bytes),
          spell_dimensions(detail.grid),
          spell_dimensions(detail.block),
          unless_zero(detail.registers),
          unless_zero(detail.occupancy_percent),
          unless_zero(detail.shared_bytes),
          unless_zero(detail.graph)};
}

Table ranks_table(const analysis::AnalysedRun& run) {
  Table table{
      "ranks",
      {"rank", "host", "file", "steps", "samples", "median_step_us", "p95_step_us", "span_us"}};
  for (const std::string_view phase : kPhaseNames.values)
    table.columns.push_back(std::string{phase} + "_us");
  for (const analysis::RankSummary& rank : run.ranks) {
    const analysis::StepSummary& steps = rank.steps;
    Row& row = table.rows.emplace_back(
        Row{rank.rank, rank.host, rank.file, steps.count, steps.samples, steps.median, steps.p95});
    if (rank.host_time) {
      row.emplace_back(rank.host_time->span);
      row.insert(row.end(), rank.host_time->time.values.begin(), rank.host_time->time.values.end());
    }
    row.resize(table.columns.size());
  }
  return table;
}

Table gpus_table(const analysis::AnalysedRun& run) {
  Table table{"gpus",
              {"rank", "gpu", "name", "span_us", "compute_us", "communication_us", "memory_us",
               "idle_us", "unobserved_us"}};
  for (const std::string_view cause : analysis::kIdleCauseNames.values)
    table.columns.push_back("idle_" + std::string{cause} + "_us");
  for (const analysis::RankSummary& rank : run.ranks) {
    for (const analysis::GpuSummary& gpu : rank.gpus) {
      Row& row = table.rows.emplace_back(Row{rank.rank, gpu.index, gpu.name});
      if (const std::optional<analysis::GpuLedger>& ledger = gpu.ledger) {
        row.insert(row.end(), {ledger->span, ledger->compute, ledger->communication, ledger->memory,
                               ledger->idle(), ledger->unobserved});
        row.insert(row.end(), ledger->idle_by_cause.values.begin(),
                   ledger->idle_by_cause.values.end());
      }
      row.resize(table.columns.size());
    }
  }
  return table;
}

Table warnings_table(const analysis::AnalysedRun& run) {
  Table table{"warnings", {"id", "message"}};
  for (const Warning& warning : run.source.warnings)
    table.rows.push_back({warning.id, warning.message});
  return table;
}

}  // namespace

std::vector<std::string> own_tables() {
  return {"events", "counters", "ranks", "gpus", "warnings"};
}

bool TableExporter::select_events() {
  return select("events", {"rank", "kind", "name", "start_ns", "duration_ns", "gpu", "stream",
                           "pid", "tid", "correlation", "bytes", "grid", "block", "registers",
                           "occupancy_percent", "shared_bytes", "graph"});
}

bool TableExporter::select_counters() {
  return select("counters", {"rank", "gpu", "name", "unit", "time_ns", "value"});
}

void TableExporter::add(const analysis::AnalysedRank& analysed) {
  const Rank& rank = analysed.rank();
  if (select_events()) {
    timeline::for_each_track(analysed, [&](const Track& track) {
      for (const Event& event : track.events) write(row_of(rank.rank, track, event));
    });
  }
  if (!select_counters()) return;
  for (const Counter& counter : rank.counters) {
    for (const Counter::Point& point : counter.points) {
      if (!analysed.window().contains(point.at)) continue;
      write({rank.rank, counter.gpu, counter.name, counter.unit,
             nanoseconds_of(point.at + rank.clock_offset), point.value});
    }
  }
}

void TableExporter::write_table(const Table& table) {
  if (!select(table.name, table.columns)) return;
  for (const Row& row : table.rows) write(row);
}

void TableExporter::finish(const analysis::AnalysedRun& run) {
  // They exist even for a recording without ranks.
  select_events();
  select_counters();
  for (const auto make : {ranks_table, gpus_table, warnings_table}) write_table(make(run));
  for (const Table& table : run.views) write_table(table);
  close();
}

}  // namespace stoker::exports
