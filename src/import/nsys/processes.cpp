#include "import/nsys/processes.h"

#include <fmt/format.h>

#include "import/limits.h"

namespace stoker::import {

RankBuilder& NsysProcesses::of(std::optional<std::int64_t> global_id) {
  const auto [entry, added] = builders_.try_emplace(global_pid(global_id.value_or(0)), file_);
  if (added && builders_.size() > kMaxRanks) {
    throw Error{fmt::format("{} has more than {} processes", file_, kMaxRanks),
                "Profile fewer at a time."};
  }
  return entry->second;
}

Thread& NsysProcesses::thread(std::optional<std::int64_t> global_tid) {
  return of(global_tid).thread(pid_of(global_tid.value_or(0)), tid_of(global_tid.value_or(0)));
}

std::optional<Instant> instant_of(std::optional<std::int64_t> nanoseconds) {
  if (!nanoseconds || *nanoseconds < -kMaxNanoseconds || *nanoseconds > kMaxNanoseconds)
    return std::nullopt;
  return instant_at(*nanoseconds);
}

std::optional<Interval> time_of(const sqlite::Statement& row) {
  const std::optional<Instant> begin = instant_of(row.integer(0));
  const std::optional<Instant> end = instant_of(row.integer(1));
  if (!begin || !end || *end == Instant{} || *end < *begin || *end - *begin > kMaxEventLength)
    return std::nullopt;
  return Interval{*begin, *end};
}

}  // namespace stoker::import
