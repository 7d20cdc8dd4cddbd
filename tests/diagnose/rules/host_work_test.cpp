#include "diagnose/rules.h"
#include "support/loop.h"

namespace stoker::testing {
namespace {

Loop logging(Duration length, const std::string& library,
             Setup setup = {.cores = 8, .threads = 1}) {
  const Site script{"train.py", 90, "<module>"};
  const Site call{"train.py", 35, "main"};
  Loop loop{{.workers = 0}, std::move(setup)};
  for (int step = 0; step < 20; ++step) {
    loop.run(length * 3 / 4, {script,
                              call,
                              {"train.py", 12, "log"},
                              {"util.py", 5, "histogram"},
                              {"/env/site-packages/" + library + "/a.py", 1, "inner"}});
    loop.run(length / 4, {script,
                          call,
                          {"train.py", 13, "log"},
                          {"/env/site-packages/" + library + "/a.py", 1, "inner"}});
    loop.train(20ms);
  }
  return loop;
}

TEST_CASE("host-work: names the function that the loop calls, its slow lines and the call") {
  const diagnose::Finding finding = diagnose::host_work(logging(20ms, "numpy").analyse()).value();
  CHECK(finding.lost_share == 0.5);
  CHECK(finding.where == std::vector<Site>{{"train.py", 12, "log"},
                                           {"util.py", 5, "histogram"},
                                           {"train.py", 13, "log"},
                                           {"train.py", 35, "main"}});
  CHECK(spelled(finding.evidence.at(1)) ==
        "By sampled stacks, log takes 50% of the time: 38% at util.py:5, 12% at train.py:13");
}

TEST_CASE("host-work: a package that calls backward is the user's own") {
  const Site command{"/env/bin/train", 8, "<module>"};
  const std::string file = "/env/site-packages/mine/loop.py";
  Loop loop;
  for (int step = 0; step < 20; ++step) {
    loop.run(20ms, {command, {file, 35, "main"}, {file, 12, "log"}});
    loop.add(10ms, {.kind = PhaseKind::kBackward}).idle(-10ms);
    loop.run(10ms, {command,
                    {file, 30, "main"},
                    {"/env/site-packages/torch/_tensor.py", 1, "Tensor.backward"}});
    loop.train(20ms);
  }
  CHECK(diagnose::host_work(loop.analyse()).value().where.at(0) == Site{file, 12, "log"});
}

TEST_CASE("host-work: code after forward is the loss if backward takes long enough to hold it") {
  const auto finding = [](Duration backward) {
    Loop loop;
    for (int step = 0; step < 20; ++step) {
      loop.add(10ms, {.quantity = 8, .subject = 1, .kind = PhaseKind::kForward})
          .run(20ms, {{"train.py", 7, "main"}});
      loop.add(backward, {.kind = PhaseKind::kBackward}).add(1ms, {.kind = PhaseKind::kOptimizer});
    }
    return diagnose::host_work(loop.analyse());
  };
  CHECK(finding(20ms));
  CHECK_FALSE(finding(50ms));
}

TEST_CASE("host-work: quiet about little code, PyTorch's own, and what may be a wait for a GPU") {
  CHECK_FALSE(diagnose::host_work(logging(3ms, "numpy").analyse()));
  CHECK_FALSE(diagnose::host_work(logging(20ms, "torch").analyse()));
  CHECK_FALSE(diagnose::host_work(logging(20ms, "numpy", {.uses_cuda = true}).analyse()));
}

}  // namespace
}  // namespace stoker::testing
