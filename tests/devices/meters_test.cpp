#include <fmt/format.h>
#include <unistd.h>

#include "base/clock.h"
#include "devices/host_meter.h"
#include "devices/process_tree.h"
#include "support/testing.h"

namespace stoker::testing {
namespace {

std::map<std::string, double> by_name(const devices::Readings& readings) {
  std::map<std::string, double> values;
  for (const devices::Reading& reading : readings.all()) values[reading.name] = reading.value;
  return values;
}

TEST_CASE("the host's totals become rates, and what is absent stays unknown") {
  const TemporaryFolder root;
  const auto write = [&](int n) {
    const auto put = [&](const char* path, const std::string& text) {
      write_file(root.path() / path, text);
    };
    put("sys/block/nvme0n1/dev", "");
    put("sys/block/loop0/dev", "");
    put("proc/diskstats",
        fmt::format(
            " 259 1 nvme0n1p1 9 9 9 9 9 9 9 9 9 9\n 259 0 nvme0n1 1 1 {} 1 1 1 {} 1 0 {} 1\n",
            8 * n, 4 * n, 500 * n));
    put("proc/net/dev", fmt::format("Inter-| Receive\n face |bytes\n    lo: {0} 0 0 0 0 0 0 0 {0} "
                                    "0\n  eth0:{1} 0 0 0 0 0 0 0 {2} 0\n",
                                    999 * n, 200 * n, 60 * n));
    put("sys/class/infiniband/mlx5_0/ports/1/counters/port_rcv_data", std::to_string(10 * n));
    put("proc/pressure/io",
        fmt::format("some avg10=0.00 total={}\nfull avg10=0.00 total=7\n", 200'000 * n));
    put("proc/self/cgroup", "0::/job\n");
    put("sys/fs/cgroup/job/cpu.max", "150000 100000\n");
    put("sys/fs/cgroup/job/cpu.stat",
        fmt::format("nr_periods {}\nnr_throttled {}\n", 20 * n, 5 * n));
    put("sys/fs/cgroup/job/memory.max", "4096\n");
    put("sys/fs/cgroup/job/memory.current", "1024\n");
  };
  devices::HostMeter meter{root.path()};
  write(1);
  meter.sample(0);
  write(2);
  CHECK(by_name(meter.sample(2 * kSecondNs)) ==
        std::map<std::string, double>{{"disk nvme0n1 read", 2048},
                                      {"disk nvme0n1 written", 1024},
                                      {"disk nvme0n1 busy", 25},
                                      {"network received", 100},
                                      {"network sent", 30},
                                      {"RDMA received", 20},
                                      {"io pressure", 10},
                                      {"cgroup CPU limit", 150},
                                      {"cgroup periods throttled", 25},
                                      {"cgroup memory limit", 4096},
                                      {"cgroup memory used", 1024}});
}

TEST_CASE("a job's tree has its descendants, and keeps what an ended one used") {
  const TemporaryFolder proc;
  const long second = sysconf(_SC_CLK_TCK);
  const auto write = [&](int pid, int parent, long ticks, long ticks_of_children, int read,
                         int from_disk) {
    const std::filesystem::path own = proc.path() / std::to_string(pid);
    write_file(own / "stat",
               fmt::format("{} (a) 1 b) S {} 0 0 0 0 0 0 {} 0 0 {} 0 {} 0 20 0 3 0 0 0 0\n", pid,
                           parent, ticks_of_children, ticks, ticks_of_children));
    write_file(own / "io", fmt::format("rchar: {}\nread_bytes: {}\n", read, from_disk));
    write_file(own / "task/1/schedstat", "5 250000000 1\n");
  };
  write(10, 1, second, 0, 0, 0);
  write(11, 10, second / 2, 0, 1000, 300);
  write(5, 11, 0, 0, 0, 0);
  write(12, 1, 9 * second, 0, 0, 0);
  devices::ProcessTree tree{10, 0, proc.path()};
  devices::ProcessTree::Sample sample = tree.sample(kSecondNs);
  CHECK(sample.each.size() == 3);
  CHECK(by_name(sample.all)["CPU"] == 150);
  CHECK(by_name(sample.all)["run-queue wait"] == 75);
  CHECK(by_name(sample.all)["threads"] == 9);
  CHECK(by_name(sample.each[11])["read from disk"] == 300);
  CHECK(by_name(sample.each[11])["read from cache"] == 700);

  std::filesystem::remove_all(proc.path() / "11");
  write(10, 1, second, second, 1200, 300);
  sample = tree.sample(2 * kSecondNs);
  CHECK(sample.each.contains(5));
  CHECK(by_name(sample.all)["CPU"] == 50);
  CHECK(by_name(sample.all)["read from cache"] == 200);
  CHECK(by_name(sample.each[10]).at("CPU") == 0);
  CHECK_FALSE(by_name(sample.each[10]).contains("read from cache"));
}

}  // namespace
}  // namespace stoker::testing
