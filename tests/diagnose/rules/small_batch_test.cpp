#include "support/findings.h"
#include "support/gpu_job.h"
#include "support/loop.h"

namespace stoker::testing {
namespace {

/// The optimizer takes a quarter of each step. 100 operators are taken to cost 1.4 ms.
replay::ReplayedRun on_cpu_with(double flops) {
  Loop loop{{.workers = 0, .batch_size = 16},
            {.cores = 8, .threads = 1, .census = {.operators = 100, .flops = flops}}};
  for (int step = 0; step < 20; ++step) loop.fetch(1us).train(2ms);
  return loop.analyse();
}

TEST_CASE("small-batch: the fixed cost is spread over eight times the samples") {
  // 0.1 ms of arithmetic.
  const diagnose::Finding finding = shown("small-batch", on_cpu_with(7e6 / 3)).value();
  CHECK(finding.lost_share == about(0.95));
  CHECK(gain(finding) == about(8 * 2 / 2.7));
  CHECK(spelled(finding.fix).starts_with("DataLoader(..., batch_size=128)"));
  CHECK(finding.where.at(0).line == Loop::kLoaderLine);
}

TEST_CASE("small-batch: quiet when arithmetic is half of the model's time") {
  CHECK_FALSE(shown("small-batch", on_cpu_with(98e6 / 3)));
}

TEST_CASE("small-batch: half of a step is enough for a handful of samples") {
  Loop loop{{.workers = 0, .batch_size = 2},
            {.cores = 8,
             .threads = 1,
             .census = {.operators = 10, .convolutions = 2, .flops = 640e3 * 70 / 3}}};
  for (int step = 0; step < 20; ++step) loop.fetch(1us).train(2ms);
  // 640 us are fixed and as many grow, so half of the model's three quarters.
  CHECK(shown("small-batch", loop.analyse()).value().lost_share == about(0.625));
}

TEST_CASE("small-batch: on a GPU it takes launch-bound's place, as far as memory allows") {
  const auto with_batch = [](int samples, double peak) {
    return repeat(4, [](GpuJob& job) { job.launches(200, "gemm", 4us, 40us).sync(); })
        .analyse([&](Rank& rank) {
          for (const Interval step : rank.step_markers)
            rank.declared_steps.push_back({step.end, samples});
          add_reading(rank, "total memory", 40e9);
          add_reading(rank, "peak memory allocated", peak);
          add_reading(rank, "memory allocated before forward", 1e9);
        });
  };
  CHECK(gain(shown("small-batch", with_batch(2, 2e9)).value()) == about(8));
  CHECK_FALSE(shown("launch-bound", with_batch(2, 2e9)));
  CHECK(gain(shown("small-batch", with_batch(2, 11e9)).value()) == about(2));
  CHECK(shown("launch-bound", with_batch(64, 2e9)));
}

}  // namespace
}  // namespace stoker::testing
