#include "support/findings.h"
#include "support/loop.h"

namespace stoker::testing {
namespace {

std::optional<diagnose::Finding> with_pauses(int count, bool explicit_call) {
  Loop loop;
  for (int step = 0; step < 40; ++step) {
    if (step % 10 == 5 && count-- > 0)
      loop.add(100ms, {.kind = PhaseKind::kGc, .explicit_call = explicit_call});
    loop.train(20ms);
  }
  return shown("gc-pause", loop.analyse());
}

TEST_CASE("gc pause: names the call") {
  const diagnose::Finding finding = with_pauses(4, true).value();
  CHECK(finding.lost == 400ms);
  CHECK(gain(finding) == about(1200 / 800.6));
  CHECK(finding.where.at(0).line == Loop::kCallLine);
  CHECK(spelled(finding.fix).starts_with("Remove the gc.collect()"));
}

TEST_CASE("gc pause: names the loop where collections are automatic") {
  const diagnose::Finding finding = with_pauses(4, false).value();
  CHECK(finding.where.at(0).line == Loop::kLoopLine);
  CHECK(spelled(finding.fix).starts_with("Call gc.freeze()"));
}

TEST_CASE("gc pause: quiet about one pause") { CHECK_FALSE(with_pauses(1, false)); }

}  // namespace
}  // namespace stoker::testing
