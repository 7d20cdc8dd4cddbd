#include <fmt/format.h>

#include "base/text.h"
#include "import/nsys/events.h"

namespace stoker::import {
namespace {

using Row = sqlite::Statement;
using Labels = std::map<std::int64_t, std::string>;

// The columns that every table of GPU work is read with first, after "start" and "end".
constexpr int kProcess = 2;
constexpr int kDevice = 3;
constexpr int kStream = 4;
constexpr int kCorrelation = 5;
constexpr int kOwn = 6;

std::uint32_t small(const Row& row, int column) {
  return static_cast<std::uint32_t>(row.integer(column).value_or(0));
}

std::string label_of(const Labels& labels, std::optional<std::int64_t> id) {
  const auto entry = id ? labels.find(*id) : labels.end();
  return entry == labels.end() ? "Unknown" : entry->second;
}

/// "Host-to-Device" as Kineto spells it: "HtoD".
std::string direction_of(const std::string& label) {
  const std::size_t to = label.find("-to-");
  if (to == std::string::npos || to + 4 >= label.size()) return label;
  const std::size_t from = label.rfind(' ', to) + 1;
  return fmt::format("{}{}to{}", label.substr(0, from), label[from], label[to + 4]);
}

void add_op(NsysProcesses& processes, const Row& row, GpuOpKind kind, std::string_view name,
            const GpuDetail& detail) {
  RankBuilder& builder = processes.of(row.integer(kProcess));
  builder.add_gpu_op(row.integer(kDevice).value_or(0), time_of(row),
                     {.name = builder.intern(name),
                      .correlation = small(row, kCorrelation),
                      .stream = static_cast<std::int32_t>(small(row, kStream)),
                      .detail = builder.rank().details.intern(detail),
                      .kind = kind});
}

GpuDetail bytes_in(const Row& row) {
  return {.bytes = std::max<std::int64_t>(row.integer(kOwn).value_or(0), 0)};
}

void read_kernels(NsysTables& tables, NsysProcesses& processes) {
  tables.scan("CUPTI_ACTIVITY_KIND_KERNEL",
              {"start", "end", "globalPid", "deviceId", "streamId", "correlationId",
               "demangledName", "shortName", "gridX", "gridY", "gridZ", "blockX", "blockY",
               "blockZ", "registersPerThread", "staticSharedMemory", "dynamicSharedMemory"},
              [&](const Row& row) {
                const std::string_view full = tables.string(row.integer(kOwn));
                add_op(processes, row, GpuOpKind::kKernel,
                       full.empty() ? tables.string(row.integer(kOwn + 1)) : full,
                       {.grid = {small(row, kOwn + 2), small(row, kOwn + 3), small(row, kOwn + 4)},
                        .block = {small(row, kOwn + 5), small(row, kOwn + 6), small(row, kOwn + 7)},
                        .registers = small(row, kOwn + 8),
                        .shared_bytes = small(row, kOwn + 9) + small(row, kOwn + 10)});
              });
}

void read_memory_work(NsysTables& tables, NsysProcesses& processes) {
  const Labels kinds = tables.labels("ENUM_CUDA_MEM_KIND", "label",
                                     {{0, "Pageable"},
                                      {1, "Pinned"},
                                      {2, "Device"},
                                      {3, "Array"},
                                      {4, "Managed"},
                                      {5, "Device Static"},
                                      {6, "Managed Static"}});
  const Labels directions = tables.labels("ENUM_CUDA_MEMCPY_OPER", "label",
                                          {{1, "HtoD"},
                                           {2, "DtoH"},
                                           {3, "HtoA"},
                                           {4, "AtoH"},
                                           {5, "AtoA"},
                                           {6, "AtoD"},
                                           {7, "DtoA"},
                                           {8, "DtoD"},
                                           {9, "HtoH"},
                                           {10, "PtoP"},
                                           {11, "Unified HtoD"},
                                           {12, "Unified DtoH"},
                                           {13, "Unified DtoD"}});

  tables.scan("CUPTI_ACTIVITY_KIND_MEMCPY",
              {"start", "end", "globalPid", "deviceId", "streamId", "correlationId", "bytes",
               "copyKind", "srcKind", "dstKind"},
              [&](const Row& row) {
                const std::string name = fmt::format(
                    "Memcpy {} ({} -> {})",
                    direction_of(label_of(directions, row.integer(kOwn + 1))),
                    label_of(kinds, row.integer(kOwn + 2)), label_of(kinds, row.integer(kOwn + 3)));
                add_op(processes, row, GpuOpKind::kCopy, name, bytes_in(row));
              });
  tables.scan(
      "CUPTI_ACTIVITY_KIND_MEMSET",
      {"start", "end", "globalPid", "deviceId", "streamId", "correlationId", "bytes", "memKind"},
      [&](const Row& row) {
        add_op(processes, row, GpuOpKind::kMemset,
               fmt::format("Memset ({})", label_of(kinds, row.integer(kOwn + 1))), bytes_in(row));
      });

  const Labels operations = tables.labels("ENUM_CUDA_DEV_MEM_EVENT_OPER", "label",
                                          {{0, "Allocation"}, {1, "Deallocation"}});
  tables.scan("CUDA_GPU_MEMORY_USAGE_EVENTS",
              {"start", "bytes", "globalPid", "deviceId", "memKind", "memoryOperationType"},
              [&](const Row& row) {
                const std::optional<Instant> at = instant_of(row.integer(0));
                if (!at || !label_of(kinds, row.integer(4)).starts_with("Device")) return;
                const bool frees =
                    contains(ascii_lower(label_of(operations, row.integer(5))), "dealloc");
                const auto bytes = static_cast<double>(row.integer(1).value_or(0));
                processes.of(row.integer(kProcess))
                    .counter(static_cast<int>(small(row, kDevice)), kMemoryGrowth, "bytes")
                    .points.push_back({*at, frees ? -bytes : bytes});
              });
}

void read_syncs(NsysTables& tables, NsysProcesses& processes) {
  const Labels kinds = tables.labels(
      "ENUM_CUPTI_SYNC_TYPE", "label",
      {{1, "Event sync"}, {2, "Stream wait sync"}, {3, "Stream sync"}, {4, "Context sync"}});
  tables.scan("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION",
              {"start", "end", "globalPid", "correlationId", "syncType", "streamId"},
              [&](const Row& row) {
                if (const std::optional<Interval> time = time_of(row)) {
                  RankBuilder& builder = processes.of(row.integer(kProcess));
                  builder.rank().syncs.push_back(
                      {*time, builder.intern(label_of(kinds, row.integer(4))), small(row, 3),
                       static_cast<std::int32_t>(row.integer(5).value_or(-1))});
                }
              });
}

}  // namespace

void read_gpu_events(NsysTables& tables, NsysProcesses& processes) {
  read_kernels(tables, processes);
  read_memory_work(tables, processes);
  read_syncs(tables, processes);
  tables.scan(
      "CUPTI_ACTIVITY_KIND_GRAPH_TRACE", {"start", "end", "globalPid", "deviceId"},
      [&](const Row& row) {
        if (const std::optional<Interval> time = time_of(row))
          processes.of(row.integer(kProcess)).gpu(small(row, kDevice)).opaque.push_back(*time);
      });
}

}  // namespace stoker::import
