#include "support/findings.h"
#include "support/gpu_job.h"

namespace stoker::testing {
namespace {

GpuJob products_and_sums() {
  return repeat(
      4, [](GpuJob& job) { job.launch("ampere_sgemm", 60ms).launch("elementwise", 40ms).sync(); });
}

TEST_CASE("what if: another GPU or precision rests on peak rates, with a wide range that says so") {
  const auto run = products_and_sums().analyse();
  const replay::Prediction h100 = what_if(run, "gpu=H100").predicted.value();
  CHECK(h100.speedup ==
        about(100 / (60 / std::pow(67 / 19.5, 0.8) + 40 / std::pow(3350 / 1555.0, 0.85))));
  CHECK(h100.low < h100.speedup / 1.3);
  CHECK(h100.assumptions.at(0).starts_with("It rests on peak rates"));
  CHECK(speedup(run, "gpu=A100 40GB") == about(1));
  CHECK(speedup(run, "precision=bf16") ==
        about(100 / (60 / std::pow(16, 0.55) + 40 / std::pow(2, 0.55))));
  CHECK(spelled(what_if(run, "precision=fp8").why).ends_with("has no fp8 units."));
  CHECK(speedup(run, "precision=fp8,gpu=H100") > speedup(run, "precision=bf16,gpu=H100"));
}

TEST_CASE("what if: more GPUs add the gradients' exchange, and never give more than their number") {
  const auto run =
      products_and_sums().analyse([](Rank& rank) { rank.setup.census.parameter_bytes = 400e6; });
  const replay::Prediction eight = what_if(run, "gpus=8").predicted.value();
  // 700 MB around the ring at 40 GB/s.
  CHECK(eight.speedup == about(8 * 100 / 117.5));
  CHECK(eight.high <= 8);
}

TEST_CASE("what if: a batch has its memory, and the largest that fits") {
  const auto run =
      repeat(4, [](GpuJob& job) {
        job.in_operator("aten::conv2d", R"("Input Dims": [[32, 3, 8, 8], [4, 3, 3, 3]])",
                        [&] { job.launch("conv", 20ms); });
        job.in_range("Optimizer.step#SGD.step", [&] { job.launch("update", 20ms); }).sync();
      }).analyse([](Rank& rank) {
        add_reading(rank, "total memory", 40e9);
        add_reading(rank, "peak memory allocated", 10e9);
        add_reading(rank, "memory allocated before forward", 6e9);
      });
  const diagnose::Answer answer = what_if(run, "batch=128");
  CHECK(answer.predicted.value().speedup == about(4 * 40 / (20 * std::pow(4, 0.97) + 20)));
  CHECK(answer.memory.value().peak_bytes == 22e9);
  CHECK(answer.memory.value().fits() == true);
  // 4 GB for 32 samples, in 36 GB less the 6 that stay.
  CHECK(answer.memory.value().largest_batch == 240);
  CHECK(what_if(run, "batch=8x").memory.value().fits() == false);
  CHECK_FALSE(what_if(products_and_sums().analyse(), "batch=128").predicted);
}

}  // namespace
}  // namespace stoker::testing
