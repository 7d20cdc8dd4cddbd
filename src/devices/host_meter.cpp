// The files are described in proc(5) and in the kernel's Documentation/admin-guide/iostats.rst and
// Documentation/accounting/psi.rst.

#include "devices/host_meter.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/files.h"
#include "base/text.h"
#include "devices/cgroup.h"

namespace stoker::devices {
namespace {

constexpr double kSectorBytes = 512;
constexpr std::size_t kMostDisks = 32;
// InfiniBand counts data in words of four bytes.
constexpr double kInfinibandWordBytes = 4;

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view p) { return name.starts_with(p); });
}

void accumulate(std::optional<double>& sum, std::optional<double> more) {
  if (more) sum = sum.value_or(0) + *more;
}

}  // namespace

void HostMeter::add_rate(const std::string& name, std::string_view unit,
                         std::optional<double> total) {
  readings_.add(name, unit, rates_.of(name, total, at_ns_));
}

void HostMeter::add_disks() {
  std::vector<std::string> disks = entries_of(root_ / "sys/block");
  std::erase_if(disks, [](const std::string& d) {
    return starts_with_any(d, {"loop", "ram", "zram", "sr", "nbd"});
  });
  std::ranges::sort(disks);
  disks.resize(std::min(disks.size(), kMostDisks));
  const std::string all = read_or_empty(root_ / "proc/diskstats");
  for (const std::string& disk : disks) {
    const std::string_view own = before(after(all, " " + disk + " "), "\n");
    add_rate("disk " + disk + " read", "bytes/s", times(word_number(own, 2), kSectorBytes));
    add_rate("disk " + disk + " written", "bytes/s", times(word_number(own, 6), kSectorBytes));
    add_rate("disk " + disk + " busy", "%", times(word_number(own, 9), 0.1));
  }
}

void HostMeter::add_network() {
  std::optional<double> received;
  std::optional<double> sent;
  const std::string devices = read_or_empty(root_ / "proc/net/dev");
  for (std::string_view line : lines_of(devices)) {
    line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
    // These pass on what another interface has counted.
    if (starts_with_any(line, {"lo:", "veth", "docker", "br-", "bond", "cali", "cni"})) continue;
    accumulate(received, word_number(after(line, ":"), 0));
    accumulate(sent, word_number(after(line, ":"), 8));
  }
  add_rate("network received", "bytes/s", received);
  add_rate("network sent", "bytes/s", sent);

  // RDMA, which collectives use, passes those counters by.
  received = sent = std::nullopt;
  const std::filesystem::path adapters = root_ / "sys/class/infiniband";
  for (const std::string& adapter : entries_of(adapters)) {
    for (const std::string& port : entries_of(adapters / adapter / "ports")) {
      const std::filesystem::path counters = adapters / adapter / "ports" / port / "counters";
      accumulate(received, word_number(read_or_empty(counters / "port_rcv_data")));
      accumulate(sent, word_number(read_or_empty(counters / "port_xmit_data")));
    }
  }
  add_rate("RDMA received", "bytes/s", times(received, kInfinibandWordBytes));
  add_rate("RDMA sent", "bytes/s", times(sent, kInfinibandWordBytes));
}

void HostMeter::add_cgroup() {
  const Cgroup group = read_cgroup(root_);
  readings_.add("cgroup CPU limit", "%", times(group.cpu_quota, 100));
  readings_.add("cgroup memory limit", "bytes", group.memory_limit_bytes);
  readings_.add("cgroup memory used", "bytes", group.memory_used_bytes);
  const std::optional<double> periods = rates_.of("periods", group.periods, at_ns_);
  const std::optional<double> throttled = rates_.of("throttled", group.throttled_periods, at_ns_);
  if (periods) readings_.add(kThrottled, times(throttled, *periods > 0 ? 100 / *periods : 0));
}

Readings HostMeter::sample(std::int64_t at_ns) {
  at_ns_ = at_ns;
  std::optional<double> ticks;
  const std::string cpus = read_or_empty(root_ / "proc/stat");
  for (const std::size_t busy : {1, 2, 3, 6, 7}) accumulate(ticks, word_number(cpus, busy));
  const double percent_a_tick = 100.0 / static_cast<double>(sysconf(_SC_CLK_TCK));
  add_rate("CPU", "%", times(ticks, percent_a_tick));
  const auto cores =
      std::ranges::count_if(lines_of(cpus),
                            [](std::string_view line) { return line.starts_with("cpu"); }) -
      1;
  if (cores > 0) readings_.add("cores", "", static_cast<double>(cores));
  add_rate("CPU stolen", "%", times(word_number(cpus, 8), percent_a_tick));

  const std::string memory = read_or_empty(root_ / "proc/meminfo");
  readings_.add("available memory", "bytes", times(number_after(memory, "MemAvailable:"), 1024));
  readings_.add("page cache", "bytes", times(number_after(memory, "\nCached:"), 1024));
  for (const std::string resource : {"cpu", "memory", "io"}) {
    // The first total is that of "some": microseconds in which any task was stalled.
    const std::string stalls = read_or_empty(root_ / "proc/pressure" / resource);
    add_rate(resource + " pressure", "%", times(number_after(stalls, "total="), 1e-4));
  }
  add_disks();
  add_network();
  add_cgroup();
  return std::exchange(readings_, {});
}

}  // namespace stoker::devices
