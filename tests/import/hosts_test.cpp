// Several hosts in one recording.

#include "import/recording/clocks.h"
#include "launch/shared_job.h"
#include "support/testing.h"

namespace stoker::testing {
namespace {

/// Its all-reduce kernels end every 10 ms of true time, and `late` makes every other one later.
import::ProcessFacts rank_on(const std::string& host, int rank, Duration ahead,
                             Duration late = {}) {
  import::Survey survey;
  survey.add(wire::Process{1, ahead.count(), host});
  survey.add(wire::Attribute{.key = "rank", .value = std::to_string(rank)});
  survey.add(wire::Name{1, "_Z40ncclDevKernel_AllReduce_Sum_f32_RING_LL"});
  for (int i = 1; i <= 6; ++i) {
    const Duration length = 1ms * (1 + rank);
    const Duration end = (10ms * i) + (late * (i % 2));
    survey.add(wire::GpuWork{
        .name = 1, .begin_ns = (end - length).count(), .duration_ns = length.count()});
  }
  return std::move(survey).finish();
}

TEST_CASE("a host's clock is aligned by the ends of its collectives, if they agree") {
  const auto shifts = import::clock_shifts(
      std::vector{rank_on("b", 1, 3s), rank_on("a", 0, 1s), rank_on("c", 2, 0s, 1s)});
  CHECK(shifts == std::map<std::string, std::optional<Duration>>{{"b", -2s}, {"c", std::nullopt}});
}

std::optional<std::string> identity(const std::vector<std::string>& words,
                                    std::map<std::string, std::string> variables = {}) {
  const auto job = launch::shared_job(words, [&](const char* name) { return variables[name]; });
  return job ? std::optional{job->identity} : std::nullopt;
}

TEST_CASE("nodes of one job know each other, and other jobs stay apart") {
  const auto first =
      identity({"torchrun", "--nnodes=2", "--node-rank=0", "--rdzv_endpoint", "a:1"});
  CHECK(first.has_value());
  CHECK(first == identity({"torchrun", "--nnodes", "2", "--node-rank=1", "--rdzv-endpoint=a:1"}));
  CHECK(first != identity({"torchrun", "--nnodes=2", "--rdzv-endpoint=a:2"}));
  CHECK_FALSE(identity({"torchrun", "--nnodes=1", "--rdzv-endpoint=a:1"}));
  CHECK(identity({"python", "a.py"}, {{"WORLD_SIZE", "4"}, {"MASTER_ADDR", "a"}}).has_value());

  const std::map<std::string, std::string> step{{"SLURM_JOB_ID", "7"},
                                                {"SLURM_STEP_NUM_TASKS", "2"}};
  CHECK(identity({"python", "a.py", "--seed=1"}, step) !=
        identity({"python", "a.py", "--seed=2"}, step));
  CHECK_FALSE(identity({"python", "a.py"}, {{"SLURM_JOB_ID", "7"}, {"SLURM_STEP_NUM_TASKS", "1"}}));
}

}  // namespace
}  // namespace stoker::testing
