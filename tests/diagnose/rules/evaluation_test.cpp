#include "support/findings.h"
#include "support/loop.h"

namespace stoker::testing {
namespace {

replay::ReplayedRun evaluating(Duration each) {
  Loop loop;
  for (int step = 0; step < 40; ++step) {
    if (step % 10 == 5)
      loop.add(each,
               {.subject = 1, .kind = PhaseKind::kForward, .no_grad = true, .eval_mode = true});
    loop.fetch(1us).train(20ms);
  }
  return loop.analyse();
}

TEST_CASE("evaluation: advises how much less often brings it to 5%") {
  const diagnose::Finding finding = shown("evaluation", evaluating(200ms)).value();
  CHECK(spelled(finding.fix).starts_with("Evaluate 20 times less often"));
  CHECK(gain(finding) == about(40.0 / 21));
}

TEST_CASE("evaluation: quiet about an eighth of the run") {
  CHECK_FALSE(shown("evaluation", evaluating(28ms)));
}

}  // namespace
}  // namespace stoker::testing
