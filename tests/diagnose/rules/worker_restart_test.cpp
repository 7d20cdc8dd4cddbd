#include "support/findings.h"
#include "support/loop.h"

namespace stoker::testing {
namespace {

/// Five more epochs of ten steps, with one worker.
replay::ReplayedRun epochs(bool persistent, Duration start, Duration first_batch,
                           Duration other_batches) {
  Loop loop{{.workers = 1, .persistent_workers = persistent}};
  for (int step = 0; step < 5; ++step) loop.fetch(other_batches).train(20ms);
  for (int epoch = 0; epoch < 5; ++epoch) {
    loop.end_pass(start).start_pass(start).fetch(first_batch).train(20ms);
    for (int step = 1; step < 10; ++step) loop.fetch(other_batches).train(20ms);
  }
  return loop.analyse();
}

TEST_CASE(
    "worker restart: stopping, starting and the first batch are its cost, and not a data wait") {
  const replay::ReplayedRun run = epochs(false, 10ms, 300ms, 100us);
  const diagnose::Finding finding = shown("worker-restart", run).value();
  CHECK(finding.lost == 5 * 320ms);
  // 55 steps of 20.1 ms, and a hundredth of the restarts.
  CHECK(gain(finding) == about((1105 + 1600) / (1105 + 16.0)));
  CHECK(finding.where.at(0).line == Loop::kLoaderLine);
  CHECK(spelled(finding.fix) == "DataLoader(..., persistent_workers=True)");
  CHECK_FALSE(shown("data-wait", run));
}

TEST_CASE("worker restart: quiet when the first batch is only as slow as any") {
  const replay::ReplayedRun run = epochs(false, 1ms, 100ms, 80ms);
  CHECK_FALSE(shown("worker-restart", run));
  CHECK(shown("data-wait", run));
}

TEST_CASE("worker restart: quiet when the workers are already kept") {
  CHECK_FALSE(shown("worker-restart", epochs(true, 10ms, 300ms, 100us)));
}

}  // namespace
}  // namespace stoker::testing
