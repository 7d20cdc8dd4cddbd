#include "report/spelling.h"
#include "report/terminal/explanation.h"
#include "report/terminal/text_layout.h"
#include "support/loop.h"

namespace stoker::testing {
namespace {

TEST_CASE("figures have three digits and never round to nothing or to all") {
  CHECK(report::spell_duration(1234ns) == "1.23 us");
  CHECK(report::spell_duration(999'700ns) == "1.00 ms");
  CHECK(report::spell_duration(90min) == "90.0 min");
  CHECK(report::spell_share(0.001) == "<1%");
  CHECK(report::spell_share(0.999) == ">99%");
  CHECK(spell_amount(1.05e8, "B") == "105 MB");
  CHECK(report::spell_number(12345.6) == "12,346");
}

TEST_CASE("a figure is never read as a pattern") {
  CHECK(spelled({"{} and {}", {std::string{"{}"}, 2ms}}) == "{} and 2.00 ms");
}

TEST_CASE("names are cut between characters and cannot steer the terminal") {
  CHECK(report::shortened("ééééééé", 5) == "éé...");
  CHECK(printable("a\x1b[2J\xc2\x9b\xff é") == "a?[2J?? é");
}

TEST_CASE("the explanation leads with the largest loss") {
  Loop loop;
  for (int step = 0; step < 10; ++step)
    loop.fetch(20ms, 20ms).add(40ms, {.kind = PhaseKind::kCheckpoint}).train(40ms);
  const replay::ReplayedRun run = loop.analyse();
  const std::string text = report::explanation(run, diagnose::diagnose(run), {.width = 64});
  CHECK(text.substr(0, text.find("   Fix")) == R"(The loop saves checkpoints 40% of the time.

   Run       11 steps of 100 ms (median), 88 samples, 80.0
             samples/s
   Left out  1 warm-up step (100 ms)
   Time      ####################==========++++++++++-----:::::
             # checkpoint 40%  = data 20%  + backward 20%
             - forward 10%  : optimizer 10%

1. Training stops while checkpoints are saved        checkpoint
   Where     train.py:20 (main)
   Measured  Time lost: 40.0 ms of each 100 ms step (40%), over
             10 steps
             10 saves, of 40.0 ms each
   Predicted 1.67x as fast (1.43 to 1.97): 100 ms -> 59.7 ms a
             step
)");
}

}  // namespace
}  // namespace stoker::testing
