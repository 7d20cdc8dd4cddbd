// The files are described in proc(5) and in the kernel's Documentation/scheduler/sched-stats.rst.

#include "devices/process_tree.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/files.h"
#include "base/text.h"

namespace stoker::devices {
namespace {

// More are in the job's totals, but get no readings of their own.
constexpr std::size_t kMostApart = 256;

constexpr std::string_view kAllRead = "read";

/// Of /proc/PID/stat, numbered as in proc(5). The second is a name, which may hold anything.
std::optional<double> field(std::string_view stat, std::size_t number) {
  const std::size_t name_end = stat.rfind(')');
  if (name_end == std::string_view::npos) return std::nullopt;
  return word_number(stat.substr(name_end + 1), number - 3);
}

/// What only grows.
struct Usage {
  double cpu_percent_seconds = 0;
  double minor_faults = 0;
  double major_faults = 0;
  std::optional<double> read;  // By any call, from any file or pipe.
  std::optional<double> read_from_disk;
  std::optional<double> written_to_disk;

  Usage& operator+=(const Usage& other) {
    cpu_percent_seconds += other.cpu_percent_seconds;
    minor_faults += other.minor_faults;
    major_faults += other.major_faults;
    for (const auto bytes : {&Usage::read, &Usage::read_from_disk, &Usage::written_to_disk}) {
      if (other.*bytes) this->*bytes = (this->*bytes).value_or(0) + *(other.*bytes);
    }
    return *this;
  }
};

void add_rates(const Usage& usage, Rates& rates, std::int64_t at_ns, Readings& readings) {
  const auto add = [&](Quantity quantity, std::optional<double> total) {
    const std::optional<double> rate = rates.of(std::string{quantity.name}, total, at_ns);
    readings.add(quantity, rate);
    return rate;
  };
  add(kCpu, usage.cpu_percent_seconds);
  add(kMinorFaults, usage.minor_faults);
  add(kMajorFaults, usage.major_faults);
  add(kDiskWrite, usage.written_to_disk);
  const std::optional<double> from_disk = add(kDiskRead, usage.read_from_disk);
  const std::optional<double> read = rates.of(std::string{kAllRead}, usage.read, at_ns);
  if (read && from_disk) readings.add(kCacheRead, std::max(0.0, *read - *from_disk));
}

/// A process that was not there at the last sample has used all that it has since then.
void start_from_nothing(Rates& rates, std::int64_t at_ns) {
  Readings ignored;
  add_rates({.read = 0, .read_from_disk = 0, .written_to_disk = 0}, rates, at_ns, ignored);
}

struct Totals {
  Usage own;
  Usage with_children;
  double faults_of_children = 0;
  double threads = 0;
  double resident_bytes = 0;
};

std::optional<Totals> totals_of(const std::filesystem::path& folder) {
  const std::string stat = read_or_empty(folder / "stat");
  if (!field(stat, 24)) return std::nullopt;
  const auto at = [&](std::size_t number) { return field(stat, number).value_or(0); };
  const double percent_a_tick = 100.0 / static_cast<double>(sysconf(_SC_CLK_TCK));
  const std::string io = read_or_empty(folder / "io");

  Totals totals{
      .own = {(at(14) + at(15)) * percent_a_tick, at(10), at(12), number_after(io, "rchar:"),
              number_after(io, "\nread_bytes:"), number_after(io, "\nwrite_bytes:")},
      .threads = at(20),
      .resident_bytes = at(24) * static_cast<double>(sysconf(_SC_PAGESIZE))};
  totals.with_children = totals.own;
  totals.with_children += {(at(16) + at(17)) * percent_a_tick, at(11), at(13)};
  totals.faults_of_children = at(11);
  return totals;
}

}  // namespace

ProcessTree::ProcessTree(int root, std::int64_t started_ns, std::filesystem::path proc)
    : proc_(std::move(proc)), last_ns_(started_ns), members_{{root, {}}} {
  start_from_nothing(whole_, started_ns);
}

void ProcessTree::find_members() {
  std::map<int, int> parents;
  for (const std::string& name : entries_of(proc_)) {
    const std::optional<int> pid = leading_number<int>(name);
    if (!pid) continue;
    const auto known = parents_.find(*pid);
    parents[*pid] =
        known != parents_.end()
            ? known->second
            : static_cast<int>(field(read_or_empty(proc_ / name / "stat"), 4).value_or(0));
  }
  parents_ = std::move(parents);
  std::erase_if(members_, [&](const auto& member) { return !parents_.contains(member.first); });
  // Again while it grows, since process ids come round and a child can have the lower one.
  for (std::size_t count = 0; std::exchange(count, members_.size()) != members_.size();) {
    for (const auto& [pid, parent] : parents_) {
      if (members_.contains(parent)) members_.try_emplace(pid);
    }
  }
}

std::optional<ProcessTree::Scheduling> ProcessTree::scheduling_since_last(int pid,
                                                                          Member& member) const {
  const std::filesystem::path folder = proc_ / std::to_string(pid) / "task";
  Scheduling sum;
  std::map<std::string, Scheduling> threads;
  for (const std::string& thread : entries_of(folder)) {
    const std::string text = read_or_empty(folder / thread / "schedstat");
    const std::optional<double> waited_ns = word_number(text, 1);
    if (!waited_ns) continue;
    const Scheduling total = threads[thread] = {*waited_ns, word_number(text, 2).value_or(0)};
    sum.waited_ns += std::max(0.0, total.waited_ns - member.threads[thread].waited_ns);
    sum.turns += std::max(0.0, total.turns - member.threads[thread].turns);
  }
  member.threads = std::move(threads);
  return member.threads.empty() ? std::nullopt : std::optional{sum};
}

ProcessTree::Sample ProcessTree::sample(std::int64_t at_ns) {
  find_members();
  Sample sample;
  Totals whole;
  std::optional<double> whole_wait;
  const double percent_a_nanosecond =
      100.0 / static_cast<double>(std::max<std::int64_t>(at_ns - last_ns_, 1));
  for (auto& [pid, member] : members_) {
    const std::optional<Totals> totals = totals_of(proc_ / std::to_string(pid));
    if (!totals) continue;
    const std::optional<Scheduling> scheduling = scheduling_since_last(pid, member);
    const std::optional<double> wait =
        scheduling ? std::optional{scheduling->waited_ns * percent_a_nanosecond} : std::nullopt;
    whole.with_children += totals->with_children;
    whole.threads += totals->threads;
    whole.resident_bytes += totals->resident_bytes;
    if (wait) whole_wait = whole_wait.value_or(0) + *wait;
    if (sample.each.size() == kMostApart) continue;

    if (std::exchange(member.is_new, false)) start_from_nothing(member.rates, last_ns_);
    // The kernel adds a child's reads to its parent's when it ends, so that sample's are unknown.
    if (std::exchange(member.faults_of_children, totals->faults_of_children) !=
        totals->faults_of_children) {
      for (const std::string_view name : {kAllRead, kDiskRead.name, kDiskWrite.name})
        member.rates.forget(std::string{name});
    }
    Readings& own = sample.each[pid];
    add_rates(totals->own, member.rates, at_ns, own);
    own.add(kRunQueueWait, wait);
    if (scheduling) own.add(kSwitches, scheduling->turns * percent_a_nanosecond * 1e7);
    own.add(kThreads, totals->threads);
    own.add(kResidentMemory, totals->resident_bytes);
  }
  last_ns_ = at_ns;
  if (sample.each.empty()) return sample;
  add_rates(whole.with_children, whole_, at_ns, sample.all);
  sample.all.add(kRunQueueWait, whole_wait);
  sample.all.add(kThreads, whole.threads);
  sample.all.add(kResidentMemory, whole.resident_bytes);
  sample.all.add("processes", "", static_cast<double>(members_.size()));
  return sample;
}

}  // namespace stoker::devices
