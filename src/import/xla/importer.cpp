#include "import/xla/importer.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace stoker::import {
namespace {

// The profiler's default for TF_PROFILER_TRACE_VIEWER_MAX_EVENTS. It drops the latest past it.
constexpr std::size_t kViewerEventLimit = 1'000'000;

/// Of details such as "grid:16,1,1 block:512,1,1".
std::array<std::uint32_t, 3> dimensions(std::string_view details, std::string_view key) {
  std::array<std::uint32_t, 3> sizes{};
  std::string_view rest = before(after(details, key), " ");
  for (std::uint32_t& size : sizes) {
    size = leading_number<std::uint32_t>(rest).value_or(0);
    rest = after(rest, ",");
  }
  return sizes;
}

GpuOpKind kind_of(const Event& event) {
  // ROCm copies and fills with kernels of its own.
  if (event.args.xla_kind == 'c' || event.name.starts_with("Memcpy") ||
      event.name.starts_with("__amd_rocclr_copyBuffer"))
    return GpuOpKind::kCopy;
  if (event.args.xla_kind == 's' || event.name.starts_with("Memset") ||
      event.name.starts_with("__amd_rocclr_fillBuffer"))
    return GpuOpKind::kMemset;
  return GpuOpKind::kKernel;
}

std::string memory_kind(std::string_view details, std::string_view key) {
  std::string kind{before(after(details, key), " ")};
  if (kind.empty()) return "Unknown";
  if (kind[0] >= 'a' && kind[0] <= 'z') kind[0] = static_cast<char>(kind[0] - 'a' + 'A');
  return kind;
}

/// "MemcpyH2D" gets the name that copies have in the model.
std::string name_of(const Event& event) {
  const std::string_view name = event.name;
  const std::string_view route = after(name, "Memcpy");
  if (!name.starts_with("Memcpy") || route.size() != 3)
    return std::string{name.ends_with(".kd") ? name.substr(0, name.size() - 3) : name};
  const std::string_view details = event.args.xla_details;
  return fmt::format("Memcpy {}to{} ({} -> {})", route[0], route[2],
                     memory_kind(details, "kind_src:"), memory_kind(details, "kind_dst:"));
}

GpuDetail detail_of(std::string_view details) {
  const std::string_view size =
      after(details, contains(details, "num_bytes:") ? "num_bytes:" : "size:");
  return {
      .bytes = std::max<std::int64_t>(leading_number(size).value_or(0), 0),
      .grid = dimensions(details, "grid:"),
      .block = dimensions(details, "block:"),
      .registers = leading_number<std::uint32_t>(after(details, "regs:")).value_or(0),
      .occupancy_percent = leading_number<std::uint32_t>(after(details, "occ_pct:")).value_or(0)};
}

}  // namespace

void XlaImporter::add(const Event& event) {
  if (event.phase == 'M' && event.name == "process_name") processes_[event.pid] = event.args.name;
  if (event.phase == 'M' && event.name == "thread_name")
    lines_[{event.pid, event.tid}].name = event.args.name;
  if (event.phase != 'X') return;
  ++events_;
  const std::optional<Interval> time = event.time();
  if (!time) return;

  Line& line = lines_[{event.pid, event.tid}];
  if (event.args.has_step_number) line.steps.push_back(*time);
  const std::string_view details = event.args.xla_details;
  line.events.push_back(
      {.time = *time,
       .name = builder_.intern(name_of(event)),
       .correlation = static_cast<std::uint32_t>(event.args.correlation),
       .detail = details.empty() ? 0 : builder_.rank().details.intern(detail_of(details)),
       .kind = kind_of(event)});
}

bool XlaImporter::recognised() const {
  return events_ > 0 && std::ranges::any_of(processes_, [](const auto& entry) {
           return contains_any(entry.second, {"/device:", "/host:"});
         });
}

void XlaImporter::add_stream(int device, std::int64_t tid, const Line& line) {
  for (GpuOp op : line.events) {
    op.stream = static_cast<std::int32_t>(leading_number(after(line.name, "#")).value_or(tid));
    builder_.add_gpu_op(device, op.time, op);
  }
}

void XlaImporter::add_host_line(std::int64_t pid, std::int64_t tid, const Line& line) {
  Thread& thread = builder_.thread(pid, tid);
  thread.name = line.name;
  for (const GpuOp& event : line.events) {
    const std::string_view name = builder_.rank().names[event.name];
    if (event.correlation != 0) {
      thread.calls.push_back({event.time, event.name, event.correlation});
    } else if (name.starts_with('$')) {
      thread.frames.push_back({event.time, builder_.intern(name.substr(1))});
    } else {
      thread.annotations.push_back({event.time, event.name});
    }
  }
  for (const Interval step : line.steps)
    thread.annotations.push_back({step, builder_.intern(kStepMarkerPrefix)});
}

Rank XlaImporter::finish(int rank, const Damage& damage, Source& source) && {
  std::set<std::string_view> unsupported;
  for (auto& [id, line] : lines_) {
    if (line.events.empty()) continue;
    const std::string_view device = after(processes_[id.first], "/device:");
    if (device.empty() || device.starts_with("CPU")) {
      add_host_line(id.first, id.second, line);
    } else if (!device.starts_with("GPU:")) {
      unsupported.insert(before(device, ":"));
    } else if (line.name.starts_with("Stream")) {  // A device's other lines are drawn from these.
      add_stream(leading_number<int>(after(device, ":")).value_or(0), id.second, line);
    }
    line.events = {};
  }

  const std::string& file = builder_.rank().file;
  for (const std::string_view kind : unsupported)
    source.warnings.push_back(unsupported_device(file, kind));
  if (events_ == kViewerEventLimit) {
    source.add_damage("truncated",
                      file +
                          " stops at the profiler's limit of a million events. Raise "
                          "TF_PROFILER_TRACE_VIEWER_MAX_EVENTS, or profile fewer steps.");
  }
  builder_.rank().rank = rank;
  builder_.rank().damage = damage;
  return std::move(builder_).finish();
}

}  // namespace stoker::import
