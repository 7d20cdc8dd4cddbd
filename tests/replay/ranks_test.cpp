#include "support/findings.h"
#include "support/gpu_job.h"
#include "support/loop.h"

namespace stoker::testing {
namespace {

/// Computes for `work` and then reduces, which takes 10 ms from when the slowest, of 50 ms, has
/// come.
std::string reducing_rank(Duration work) {
  return repeat(4,
                [&](GpuJob& job) {
                  job.launch("gemm", work).launch("ncclDevKernel_AllReduce", 60ms - work).sync();
                })
      .trace.json();
}

TEST_CASE("replay: speed up a rank that is not the slowest, and nothing changes") {
  const auto run = analyse_texts({reducing_rank(20ms), reducing_rank(50ms), reducing_rank(30ms)});
  CHECK(run.baseline.value().pacing_rank == 1);
  CHECK(speedup(run, "rank=0") == about(1));
  CHECK(spelled(what_if(run, "rank=0").why).ends_with("rank 1 sets the pace."));
  // Then rank 2 is the slowest.
  CHECK(speedup(run, "rank=1") == about(60.0 / 40));
  CHECK(speedup(run, "kernel=gemm") == about(60.0 / 35));
}

TEST_CASE("replay: without the other ranks, a collective keeps its duration") {
  const auto run = analyse_texts({reducing_rank(20ms)});
  CHECK(speedup(run, "kernel=gemm") == about(60.0 / 50));
  CHECK(run.baseline.value().notes.at(0).ends_with("keep their durations."));
}

TEST_CASE("replay: of many ranks, the one that the others wait for is kept") {
  std::vector<std::string> ranks(30, reducing_rank(20ms));
  ranks[23] = reducing_rank(50ms);
  const auto run = analyse_texts(ranks);
  CHECK(run.scripts().size() == 12);
  CHECK(shown("straggler", run).value().ranks == std::vector{23});
}

TEST_CASE(
    "replay: ranks that queue two groups' collectives in different orders are played to the end") {
  const auto rank = [](std::string_view first, std::string_view second) {
    return repeat(3,
                  [&](GpuJob& job) {
                    job.on_stream(7).launch(first, 5ms).on_stream(8).launch(second, 5ms).sync();
                  })
        .trace.json();
  };
  const auto run = analyse_texts(
      {rank("ncclAllReduce", "ncclAllGather"), rank("ncclAllGather", "ncclAllReduce")});
  CHECK(share(run.baseline.value().replayed, 5ms) == about(1));
}

TEST_CASE("replay: ranks on the CPU meet in backward, though one was killed a few steps early") {
  Loop fast;
  Loop slow;
  const Phase exchange{.kind = PhaseKind::kCommunication};
  for (int step = 0; step < 20; ++step) fast.add(32ms, exchange).train(8ms);
  for (int step = 0; step < 17; ++step) slow.fetch(30ms).add(2ms, exchange).train(8ms);
  const auto run = Loop::analyse_ranks({&fast, &slow});
  CHECK(speedup(run, "rank=0") == about(1));
  CHECK(speedup(run, "rank=1") == about(40.0 / 21));
}

}  // namespace
}  // namespace stoker::testing
