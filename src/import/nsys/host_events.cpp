#include "base/text.h"
#include "import/nsys/events.h"

namespace stoker::import {
namespace {

using Row = sqlite::Statement;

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
        processes.of(row.integer(2))
            .add_nvtx_range(processes.thread(row.integer(2)), *time,
                            named == domains.end() ? std::string{text}
                                                   : named->second + ":" + std::string{text});
      });
}

}  // namespace

void read_host_events(NsysTables& tables, NsysProcesses& processes) {
  read_calls(tables, processes, "CUPTI_ACTIVITY_KIND_RUNTIME", &Thread::calls);
  read_calls(tables, processes, "OSRT_API", &Thread::os_calls);
  read_nvtx(tables, processes);
}

}  // namespace stoker::import
