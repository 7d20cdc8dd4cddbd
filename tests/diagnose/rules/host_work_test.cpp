#include "support/findings.h"
#include "support/gpu_job.h"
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
  const diagnose::Finding finding = shown("host-work", logging(20ms, "numpy").analyse()).value();
  CHECK(finding.lost_share == 0.5);
  CHECK(spelled(finding.fix).starts_with("Call log 50 times less often"));
  // The model loses the 1.3 ms that it is slower by after such a pause.
  CHECK(gain(finding) == about(40 / (0.4 + 20 - 1.3 * 0.98)));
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
  CHECK(shown("host-work", loop.analyse()).value().where.at(0) == Site{file, 12, "log"});
}

TEST_CASE("host-work: code after forward is the loss if backward takes long enough to hold it") {
  const auto finding = [](Duration backward) {
    Loop loop;
    for (int step = 0; step < 20; ++step) {
      loop.add(10ms, {.quantity = 8, .subject = 1, .kind = PhaseKind::kForward})
          .run(20ms, {{"train.py", 7, "main"}});
      loop.add(backward, {.kind = PhaseKind::kBackward}).add(1ms, {.kind = PhaseKind::kOptimizer});
    }
    return shown("host-work", loop.analyse());
  };
  CHECK(finding(20ms));
  CHECK_FALSE(finding(50ms));
}

TEST_CASE("host-work: quiet about little code, PyTorch's own, and what may be a wait for a GPU") {
  CHECK_FALSE(shown("host-work", logging(3ms, "numpy").analyse()));
  CHECK_FALSE(shown("host-work", logging(20ms, "torch").analyse()));
  CHECK_FALSE(shown("host-work", logging(20ms, "numpy", {.uses_cuda = true}).analyse()));
}

TEST_CASE("host-work: in a trace, a function that leaves the GPU idle in every step") {
  const auto logging_for = [](Duration length) {
    return shown("host-work", repeat(4, [&](GpuJob& job) {
                                job.launch("gemm", 10ms).sync().code("train.py(9): log", length);
                              }).analyse());
  };
  const diagnose::Finding finding = logging_for(10ms).value();
  CHECK(finding.where == std::vector<Site>{{"train.py", 9, "log"}});
  CHECK(gain(finding) == about(20 / 10.25));
  CHECK_FALSE(logging_for(1ms));
}

}  // namespace
}  // namespace stoker::testing
