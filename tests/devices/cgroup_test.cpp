#include "devices/cgroup.h"

#include "support/testing.h"

namespace stoker::testing {
namespace {

TEST_CASE("the CPU quota is the lowest on the way up") {
  const TemporaryFolder root;
  write_file(root.path() / "proc/self/cgroup", "0::/jobs/mine\n");
  write_file(root.path() / "sys/fs/cgroup/jobs/mine/cpu.max", "max 100000\n");
  CHECK_FALSE(devices::read_cgroup(root.path()).cpu_quota);
  write_file(root.path() / "sys/fs/cgroup/cpu.max", "800000 100000\n");
  write_file(root.path() / "sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
  CHECK(devices::read_cgroup(root.path()).cpu_quota == 2.5);
}

TEST_CASE("the CPU quota of a container with cgroups of version 1") {
  const TemporaryFolder root;
  write_file(root.path() / "proc/self/cgroup", "5:cpuset:/docker/abc\n4:cpu,cpuacct:/docker/abc\n");
  write_file(root.path() / "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
  write_file(root.path() / "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  CHECK(devices::read_cgroup(root.path()).cpu_quota == 4);
}

}  // namespace
}  // namespace stoker::testing
