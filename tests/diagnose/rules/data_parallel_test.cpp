#include "support/findings.h"
#include "support/gpu_job.h"

namespace stoker::testing {
namespace {

replay::ReplayedRun four_gpus_under(std::string_view range) {
  return repeat(4,
                [&](GpuJob& job) {
                  job.in_range(range, [&] {
                    for (int gpu = 0; gpu < 4; ++gpu) {
                      job.trace.on_gpu(gpu);
                      job.on_stream(gpu).launches(50, "gemm", 5us, 40us);
                    }
                  });
                })
      .analyse();
}

TEST_CASE("data-parallel: four processes would share the launching") {
  const auto run = four_gpus_under("DataParallel.forward");
  const diagnose::Finding finding = shown("data-parallel", run).value();
  CHECK(gain(finding) == about(std::pow(4, 0.9)));
  CHECK(spelled(finding.fix).ends_with("torchrun --nproc-per-node 4"));
  CHECK_FALSE(shown("launch-bound", run));
}

TEST_CASE("data-parallel: quiet about DistributedDataParallel") {
  CHECK_FALSE(shown("data-parallel", four_gpus_under("DistributedDataParallel.forward")));
}

}  // namespace
}  // namespace stoker::testing
