#include "support/findings.h"
#include "support/loop.h"

namespace stoker::testing {
namespace {

Loop saving_every_ten_steps(Duration save) {
  Loop loop;
  for (int step = 0; step < 40; ++step) {
    if (step % 10 == 5) loop.add(save, {.quantity = 105'000'000, .kind = PhaseKind::kCheckpoint});
    loop.train(20ms);
  }
  return loop;
}

TEST_CASE("checkpoint: advises the interval that costs 2%") {
  const diagnose::Finding finding =
      shown("checkpoint", saving_every_ten_steps(200ms).analyse()).value();
  CHECK(finding.lost_share == 0.5);
  CHECK(finding.where.at(0).line == Loop::kCallLine);
  CHECK(spelled(finding.evidence.at(1)) == "4 saves, of 200 ms each and up to 105 MB");
  // 20 ms of saving a step become 0.4.
  CHECK(gain(finding) == about(40 / 20.4));
  CHECK(spelled(finding.fix).starts_with("Save every 500 steps instead of every 10."));
}

TEST_CASE("checkpoint: quiet about cheap saves, and one after the last step") {
  CHECK_FALSE(
      shown("checkpoint",
            saving_every_ten_steps(3ms).add(10s, {.kind = PhaseKind::kCheckpoint}).analyse()));
}

}  // namespace
}  // namespace stoker::testing
