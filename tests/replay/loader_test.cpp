#include "support/findings.h"
#include "support/loop.h"

namespace stoker::testing {
namespace {

/// Two workers that take 80 ms a batch, and so deliver two every 80 ms to steps of 10.
replay::ReplayedRun starved_loop(Duration worker_cpu, Setup setup) {
  Loop loop{{.workers = 2,
             .batch_size = 100,
             .persistent_workers = true,
             .worker_cpu = worker_cpu,
             .worker_wall = 1s},
            std::move(setup)};
  for (int step = 0; step < 100; ++step) loop.fetch(60ms).train(10ms).receive(1us).train(10ms);
  return loop.analyse();
}

TEST_CASE("replay: workers that sleep gain past the cores, until the model is the bottleneck") {
  const auto run = starved_loop(1ms, {.cores = 2, .threads = 2});
  // More workers slow each other by 5%.
  CHECK(speedup(run, "workers=4") == about(40 / 21.0));
  CHECK(speedup(run, "workers=1") == about(0.5));
  CHECK(speedup(run, "workers=0") == about(40 / 90.0));
  const replay::Prediction many = what_if(run, "workers=16").predicted.value();
  CHECK(many.speedup == about(4));
  CHECK(many.left.activity == replay::Activity::kModel);
}

TEST_CASE("replay: workers that compute gain only as far as there are cores") {
  // 80 ms of loading and 10 of the model, over four cores.
  const auto run = starved_loop(2s, {.cores = 4, .threads = 1});
  CHECK(speedup(run, "workers=16") == about(40 / 22.5));
  CHECK(spelled(what_if(run, "workers=16").why).starts_with("The workers lack free cores"));
  CHECK(speedup(run, "workers=16,cores=32") == about(4));
}

TEST_CASE("replay: a worker that takes the core of one of the model's threads stops them all") {
  Loop loop{{.workers = 0}, {.cores = 2, .threads = 2}};
  for (int step = 0; step < 20; ++step) loop.fetch(20ms, 20ms).train(40ms);
  // Sending and receiving a batch take 2 ms each.
  CHECK(speedup(loop.analyse(), "workers=2") == about(60.0 / 64));
}

TEST_CASE(
    "replay: threads past the cores cost time, and cores that others take lower the low end") {
  const auto with_host_at = [](double percent) {
    Loop loop{{.workers = 0}, {.cores = 2, .threads = 1}};
    for (int step = 0; step < 20; ++step) loop.train(40ms);
    return loop.sampled("host cores", 2)
        .sampled("host CPU", percent)
        .sampled("job CPU", 100)
        .sampled("job run-queue wait", 30)
        .analyse();
  };
  CHECK(speedup(with_host_at(100), "threads=2") == about(std::pow(2, 0.55)));
  CHECK(speedup(with_host_at(100), "threads=8") == about(std::pow(2, 0.55) / std::pow(4, 0.45)));
  CHECK(what_if(with_host_at(100), "threads=2").predicted.value().low > 1);
  CHECK(what_if(with_host_at(200), "threads=2").predicted.value().low < 0.5);
  CHECK(spelled(diagnose::diagnose(with_host_at(200)).verdict)
            .starts_with("Other processes took cores"));
}

TEST_CASE("replay: a larger batch gains nothing while the loader is the bottleneck") {
  const diagnose::Answer answer =
      what_if(starved_loop(1ms, {.cores = 8, .threads = 1}), "batch=1000");
  CHECK(answer.predicted.value().speedup == about(1));
  CHECK(spelled(answer.why).starts_with("The loader is the bottleneck"));
}

TEST_CASE(
    "replay: of a long run some steps are played, and what they lack of its pauses is added") {
  Loop loop;
  for (int step = 0; step < 40'000; ++step) {
    if (step % 9984 == 9980) loop.add(10s, {.kind = PhaseKind::kCheckpoint});
    loop.train(1ms);
  }
  const auto run = loop.analyse();
  CHECK(run.baseline.value().steps < 20'001);
  CHECK(share(run.baseline.value().replayed, 2ms) == about(1));
  CHECK(gain(shown("checkpoint", run).value()) == about(2 / 1.02));
}

TEST_CASE("replay: there is none of a job whose GPU was not traced") {
  Loop loop{{.workers = 0}, {.cores = 8, .threads = 1, .uses_cuda = true}};
  for (int step = 0; step < 20; ++step) loop.fetch(20ms, 20ms).train(40ms);
  const auto run = loop.analyse();
  CHECK_FALSE(run.baseline);
  CHECK(spelled(shown("data-wait", run).value().unpredicted) ==
        "There is no prediction: the GPU's work is not in this input.");
}

}  // namespace
}  // namespace stoker::testing
