#include "share/scheduler.h"

#include <catch2/catch_test_macros.hpp>
#include <random>

namespace stoker::sharing {
namespace {

std::vector<Device> gpus_of_80(int count) {
  std::vector<Device> devices;
  devices.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) devices.push_back({std::to_string(i), std::to_string(i), 80e9});
  return devices;
}

QueuedJob waiting_job(std::int64_t id, const char* user, double gpus, double submitted = 0) {
  return {.id = id, .user = user, .ask = {gpus}, .submitted = submitted};
}

void start_granted(std::vector<QueuedJob>& jobs, const std::vector<Device>& devices,
                   const Quotas& quotas, double now) {
  auto decisions = schedule(jobs, devices, quotas, now);
  for (QueuedJob& job : jobs) {
    if (decisions[job.id].grants.empty()) continue;
    job.grants = decisions[job.id].grants;
    job.state = JobState::kRunning;
    job.started = now;
  }
}

TEST_CASE("a user within quota goes before an earlier borrower, but not for ever") {
  const Quotas quotas{.of_others = 1};
  for (const double now : {10.0, 4000.0}) {
    std::vector jobs{waiting_job(1, "alice", 1), waiting_job(2, "alice", 1),
                     waiting_job(3, "bob", 1, 5)};
    start_granted(jobs, gpus_of_80(2), quotas, now);
    CHECK(jobs[1].grants.empty() == (now == 10));
    CHECK(jobs[2].grants.empty() == (now == 4000));
  }
}

TEST_CASE("a job that others' processes keep out does not hold up the rest") {
  std::vector<Device> devices = gpus_of_80(2);
  devices[0].has_foreign_job = true;
  std::vector jobs{waiting_job(1, "alice", 2), waiting_job(2, "bob", 1)};
  start_granted(jobs, devices, {}, 0);
  CHECK(jobs[1].state == JobState::kRunning);
}

TEST_CASE("under an endless stream of urgent small jobs, a large one runs and no GPU overflows") {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 chance{seed};
    const std::vector<Device> devices = gpus_of_80(4);
    std::vector<QueuedJob> jobs;
    bool large_ran = false;
    for (std::int64_t minute = 0; minute < 150; ++minute) {
      const auto now = static_cast<double>(60 * minute);
      std::erase_if(jobs, [&](const QueuedJob& job) { return job.started && chance() % 8 == 0; });
      jobs.push_back(waiting_job(
          minute, "bob", minute == 20 ? 4 : 0.25 * static_cast<double>(1 + (chance() % 3)), now));
      jobs.back().priority = minute == 20 ? 0 : 3;
      start_granted(jobs, devices, {}, now);
      std::map<std::string, double> taken;
      for (const QueuedJob& job : jobs) {
        large_ran = large_ran || job.grants.size() == 4;
        for (const Grant& grant : job.grants) REQUIRE((taken[grant.uuid] += grant.bytes) <= 80e9);
      }
    }
    CHECK(large_ran);
  }
}

}  // namespace
}  // namespace stoker::sharing
