#include "tune/candidates.h"

#include "base/text.h"
#include "support/loop.h"
#include "support/testing.h"

namespace stoker::tune {
namespace {

using namespace std::chrono_literals;

Candidate first_candidate(double batch_bytes, double shared_memory_bytes) {
  testing::Loop loop;
  for (int step = 0; step < 30; ++step) loop.fetch(40ms, 40ms).train(10ms);
  const replay::ReplayedRun run = loop.analyse();
  return candidates_for(run, diagnose::diagnose(run), {.batch_bytes = batch_bytes},
                        {.shared_memory_bytes = shared_memory_bytes})
      .front();
}

TEST_CASE("candidates: the finding's fix comes first, without what one epoch cannot prove") {
  const Candidate candidate = first_candidate(1e6, 1e9);

  CHECK(changes::spell_settings(candidate.settings) == "workers=5");
  CHECK(candidate.predicted > 3);
  CHECK(candidate.obstacle.empty());
}

TEST_CASE("candidates: workers get no more shared memory than there is") {
  CHECK(changes::spell_settings(first_candidate(40e6, 256e6).settings) == "workers=2");
  CHECK(contains(first_candidate(40e6, 64e6).obstacle,
                 "440 MB of shared memory, and /dev/shm has 64.0 MB"));
}

}  // namespace
}  // namespace stoker::tune
