#include "base/text.h"
#include "import/nsys/events.h"
#include "import/trace_names.h"

namespace stoker::import {
namespace {

using Row = sqlite::Statement;

/// "cudaLaunchKernel" of "cudaLaunchKernel_v7000".
std::string_view without_version(std::string_view name) {
  const std::size_t suffix = name.rfind("_v");
  const bool versioned =
      suffix != std::string_view::npos && leading_number(name.substr(suffix + 2));
  return versioned ? name.substr(0, suffix) : name;
}

void read_calls(NsysTables& tables, NsysProcesses& processes, const std::string& table,
                std::vector<Slice> Thread::* list) {
  tables.scan(table, {"start", "end", "globalTid", "nameId", "correlationId"}, [&](const Row& row) {
    const std::optional<Interval> time = time_of(row);
    if (!time) return;
    const NameId name =
        processes.of(row.integer(2)).intern(without_version(tables.string(row.integer(3))));
    (processes.thread(row.integer(2)).*list)
        .push_back({*time, name, static_cast<std::uint32_t>(row.integer(4).value_or(0))});
  });
}

/// Under `emit_nvtx`, PyTorch sends its operators and annotations alike, as in
/// "aten::mm, seq = 3, op_id = 9, sizes = [[8, 4], [4, 2]]".
void add_range(RankBuilder& builder, Thread& thread, Interval time, std::string_view text) {
  const std::string_view name = before(before(text, ", op_id = "), ", seq = ");
  const bool is_operator = name.size() < text.size() && !is_pytorch_annotation(name) &&
                           !name.starts_with("FSDP::") &&
                           (contains(name, "::") || contains(text, ", seq = ") ||
                            role_of_operator(name) != Role::kNone || name.ends_with('_'));
  if (!is_operator) return thread.annotations.push_back({time, builder.intern(name)});

  std::string inputs;
  if (const std::string_view dims = before(after(text, ", sizes = "), ", input_op_ids");
      !dims.empty()) {
    OperatorInputs{.dims = dims}.join_into(inputs);
  }
  thread.operators.push_back({time, builder.intern(name), builder.intern(inputs)});
}

void read_nvtx(NsysTables& tables, NsysProcesses& processes) {
  auto types = tables.labels("ENUM_NSYS_EVENT_TYPE", "name",
                             {{34, "NvtxMark"},
                              {59, "NvtxPushPopRange"},
                              {60, "NvtxStartEndRange"},
                              {70, "NvtxtPushPopRange"},
                              {71, "NvtxtStartEndRange"},
                              {75, "NvtxDomainCreate"}});
  std::map<std::pair<std::int64_t, std::int64_t>, std::string>
      domains;  // Each is made before it is used.
  tables.scan(
      "NVTX_EVENTS", {"start", "end", "globalTid", "eventType", "text", "textId", "domainId"},
      [&](const Row& row) {
        const std::string& type = types[row.integer(3).value_or(0)];
        const std::string_view text =
            row.text(4).empty() ? tables.string(row.integer(5)) : row.text(4);
        const std::pair domain{NsysProcesses::global_pid(row.integer(2).value_or(0)),
                               row.integer(6).value_or(0)};
        if (type == "NvtxDomainCreate") domains[domain] = text;

        std::optional<Interval> time = type.ends_with("Range") ? time_of(row) : std::nullopt;
        if (const std::optional<Instant> at = instant_of(row.integer(0));
            at && type.ends_with("Mark"))
          time = Interval{*at, *at};
        if (!time) return;
        const auto named = domains.find(domain);
        add_range(
            processes.of(row.integer(2)), processes.thread(row.integer(2)), *time,
            named == domains.end() ? std::string{text} : named->second + ":" + std::string{text});
      });
}

}  // namespace

void read_host_events(NsysTables& tables, NsysProcesses& processes) {
  read_calls(tables, processes, "CUPTI_ACTIVITY_KIND_RUNTIME", &Thread::calls);
  read_calls(tables, processes, "OSRT_API", &Thread::os_calls);
  read_nvtx(tables, processes);
}

}  // namespace stoker::import
