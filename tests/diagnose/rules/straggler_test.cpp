#include "support/findings.h"
#include "support/gpu_job.h"
#include "support/loop.h"

namespace stoker::testing {
namespace {

replay::ReplayedRun second_rank_adds(Duration length, Phase phase) {
  Loop fast;
  Loop slow;
  const Phase exchange{.kind = PhaseKind::kCommunication};
  for (int step = 0; step < 20; ++step) {
    fast.fetch(1us).add(length + 1ms, exchange).train(19ms);
    if (phase.kind != PhaseKind::kData) slow.fetch(1us);
    slow.add(length, phase).add(1ms, exchange).train(19ms);
  }
  return Loop::analyse_ranks({&fast, &slow});
}

TEST_CASE("straggler: names the rank and its cause, and that cause has no finding of its own") {
  const auto run = second_rank_adds(40ms, {.kind = PhaseKind::kData});
  const std::vector<diagnose::Finding> findings = diagnose::diagnose(run).findings;
  REQUIRE(findings.size() == 1);
  CHECK((findings[0].id == "straggler" && findings[0].ranks == std::vector{1}));
  CHECK(spelled(findings[0].evidence.at(1))
            .starts_with("Rank 1 spends 40.0 ms a step on loading data"));
  CHECK(findings[0].where.at(0).line == Loop::kLoaderLine);
  // Each rank then loads for half as long, and the slower of the two for a tenth more.
  CHECK(gain(findings[0]) == about(60.0 / 42));
}

TEST_CASE("straggler: waiting for a slow GPU is not also exposed communication") {
  const auto rank = [](Duration work) {
    return repeat(
               4,
               [&](GpuJob& job) {
                 job.launch("gemm", work).launch("ncclDevKernel_AllReduce", 50100us - work).sync();
               })
        .trace.json();
  };
  const auto run = analyse_texts({rank(20ms), rank(50ms), rank(20ms)});
  CHECK(gain(shown("straggler", run).value()) == about(50.1 / 20.1));
  CHECK_FALSE(shown("exposed-communication", run));
}

TEST_CASE("straggler: quiet about a small lag, and about a rank that saves the checkpoints") {
  CHECK_FALSE(shown("straggler", second_rank_adds(800us, {.kind = PhaseKind::kData})));
  const auto saving = second_rank_adds(40ms, {.kind = PhaseKind::kCheckpoint});
  CHECK_FALSE(shown("straggler", saving));
  CHECK(shown("checkpoint", saving).value().ranks == std::vector{1});
}

}  // namespace
}  // namespace stoker::testing
