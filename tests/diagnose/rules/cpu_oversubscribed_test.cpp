#include "support/findings.h"
#include "support/loop.h"

namespace stoker::testing {
namespace {

replay::ReplayedRun with_threads(int threads, double queueing_percent) {
  Loop loop{{.workers = 0}, {.cores = 4, .threads = threads}};
  for (int step = 0; step < 20; ++step) loop.train(40ms);
  return loop.sampled("process run-queue wait", queueing_percent)
      .sampled("process context switches", 250'000)
      .analyse();
}

TEST_CASE("cpu-oversubscribed: the context switches go") {
  const diagnose::Finding finding = shown("cpu-oversubscribed", with_threads(64, 900)).value();
  // 10,000 a step, of 9.6 us each, on four cores.
  CHECK(gain(finding) == about(40.0 / 16));
  CHECK(spelled(finding.fix).starts_with("torch.set_num_threads(4)"));
}

TEST_CASE(
    "cpu-oversubscribed: quiet with a thread for each core, or with threads that never wait for "
    "one") {
  CHECK_FALSE(shown("cpu-oversubscribed", with_threads(4, 900)));
  CHECK_FALSE(shown("cpu-oversubscribed", with_threads(64, 5)));
}

}  // namespace
}  // namespace stoker::testing
