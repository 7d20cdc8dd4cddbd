#include "support/findings.h"
#include "support/gpu_job.h"

namespace stoker::testing {
namespace {

using replay::Activity;

Duration on_path(const replay::ReplayedRun& run, Activity activity) {
  return replay::duration_of(run.baseline.value().path[activity]);
}

double replay_fit(const replay::ReplayedRun& run) {
  return share(run.baseline.value().replayed, run.baseline.value().measured);
}

TEST_CASE("replay: halve the kernels, and the host's waits shrink with them") {
  const auto run =
      repeat(5, [](GpuJob& job) { job.fetch(40ms).launch("gemm", 60ms).sync(); }).analyse();
  CHECK(replay_fit(run) == about(1));
  CHECK(on_path(run, Activity::kKernels) == 60ms);
  CHECK(on_path(run, Activity::kData) == 40ms);
  CHECK(speedup(run, "kernel=gemm") == about(100.0 / 70));
  CHECK(speedup(run, "kernel=GE*M:0.5") == about(100.0 / 160));
  CHECK_FALSE(what_if(run, "kernel=conv").predicted);
}

TEST_CASE("replay: faster kernels uncover the loading that they hid") {
  const auto run =
      repeat(5, [](GpuJob& job) { job.launch("gemm", 60ms).fetch(40ms).sync(); }).analyse();
  CHECK(on_path(run, Activity::kData) == 0ms);
  const replay::Prediction predicted = what_if(run, "kernel=gemm:6").predicted.value();
  CHECK(predicted.speedup == about(60.0 / 40));
  CHECK(predicted.left.activity == Activity::kData);
}

TEST_CASE("replay: waiting for a full launch queue is not the host's own time") {
  const auto run = repeat(8, [](GpuJob& job) { job.launches(500, "gemm", 200us, 20us); }).analyse();
  CHECK(replay_fit(run) == about(1));
  CHECK(speedup(run, "kernel=gemm:4") == about(4));
  CHECK(speedup(run, "kernel=gemm:100") == about(10));
}

TEST_CASE("replay: a stream that waits for another follows it") {
  const auto run =
      repeat(4, [](GpuJob& job) {
        job.on_stream(7)
            .launch("first", 10ms)
            .on_stream(8)
            .wait_for_stream(7)
            .launch("other", 20ms);
        job.on_stream(7).launch("beside", 15ms).wait_for_stream(8).launch("last", 10ms).sync();
      }).analyse();
  CHECK(replay_fit(run) == about(1));
  CHECK(speedup(run, "kernel=beside") == about(1));
  CHECK(speedup(run, "kernel=first") == about(40.0 / 35));
  CHECK(speedup(run, "kernel=other:4") == about(40.0 / 35));
  CHECK(run.baseline.value().notes.at(0).ends_with("inferred from the runtime calls."));
}

TEST_CASE("replay: a record of a wait says which stream it was for") {
  const auto waiting_for = [](int stream) {
    Trace trace;
    int calls = 0;
    for (Duration at = 0ms; at < 80ms; at += 20ms) {
      trace.step(at, at + 20ms)
          .on_stream(7)
          .run("long", at + 10us, at + 10ms)
          .on_stream(8)
          .run("short", at + 20us, at + 8ms);
      trace.call("cudaStreamSynchronize", at + 30us, at + 10ms)
          .frame("a.py(1): f", at + 10ms, at + 20ms);
      trace.raw(
          R"({"ph": "X", "cat": "cuda_sync", "name": "Stream Sync", "pid": 0, "tid": 7, "dur": 1, "ts": )" +
          std::to_string((Trace::kStart + at + 30us) / 1us) + R"(, "args": {"stream": )" +
          std::to_string(stream) + R"(, "correlation": )" + std::to_string(calls += 3) + "}}");
    }
    return trace.analyse();
  };
  // Without the record, the wait would also be for the stream that was launched on last.
  CHECK(speedup(waiting_for(7), "kernel=long") == about(20.0 / 15));
  CHECK(waiting_for(7).baseline.value().notes.empty());
  CHECK(speedup(waiting_for(99), "kernel=long") == about(20.0 / 18));
}

TEST_CASE("replay: the training thread goes on when backward's thread has done") {
  Trace trace;
  for (Duration at = 0ms; at < 160ms; at += 40ms) {
    trace.on_thread(1)
        .step(at, at + 40ms)
        .op("aten::mm", at, at + 20us)
        .run("forward", at + 20us, at + 10ms);
    trace.on_thread(Trace::kAutogradThread).op("MmBackward0", at + 30us, at + 30ms);
    trace.launch(at + 50us)
        .kernel("backward", at + 10ms, at + 30ms)
        .call("cudaStreamSynchronize", at + 60us, at + 30ms);
    trace.on_thread(1).range("Optimizer.step#SGD.step", at + 30ms, at + 40ms);
  }
  CHECK(speedup(trace.analyse(), "kernel=backward") == about(40.0 / 30));
}

TEST_CASE("replay: a wait that nothing explains is kept, and said to be") {
  Trace trace;
  for (Duration at = 0ms; at < 80ms; at += 20ms)
    trace.step(at, at + 20ms)
        .launch(at + 10us)
        .kernel("gemm", at + 10ms, at + 20ms)
        .call("cudaDeviceSynchronize", at + 20us, at + 20ms);
  const auto run = trace.analyse();
  CHECK(speedup(run, "kernel=gemm") == about(20.0 / 15));
  CHECK(run.baseline.value().notes.back().starts_with(
      "50% of a step is waiting that the input does not explain"));
}

TEST_CASE("replay: one that is far from the measured steps predicts nothing") {
  GpuJob steps = repeat(4, [](GpuJob& job) { job.launch("gemm", 1ms).sync(); });
  // A damaged time, on a stream that nothing waits for.
  steps.trace.on_stream(9).launch(100us).kernel("gemm", 100us, 1h);
  const auto run = steps.fetch(1ms).end_step().analyse();
  CHECK(spelled(what_if(run, "kernel=gemm").why)
            .ends_with("does not come near the time that the steps took."));
}

TEST_CASE("replay: an input without steps lasts until its GPU has done") {
  const auto run = GpuJob{}.launch("ampere_sgemm", 30ms).launch("other", 10ms).analyse();
  CHECK(share(what_if(run, "kernel=gemm").predicted.value().step_after, 25ms) == about(1));
}

TEST_CASE(
    "replay: any job without a change takes as long as it did, and no faster kernel slows it") {
  check_property([] {
    const std::vector<int> lengths{pick(1, 900), pick(1, 900), pick(1, 900), pick(1, 900)};
    const int launches = pick(1, 12);
    const bool second_stream = pick(0, 1) == 1;
    const auto run = repeat(4, [&](GpuJob& job) {
                       job.fetch(lengths[0] * 1us)
                           .on_stream(7)
                           .launches(launches, "a", lengths[1] * 1us, lengths[2] * 1us + 5us);
                       if (second_stream) job.on_stream(8).wait_for_stream(7);
                       job.launch("b", lengths[3] * 1us).sync();
                     }).analyse();
    const double faster = speedup(run, "kernel=a");
    return std::abs(replay_fit(run) - 1) < 0.001 && faster >= 0.9999 && faster <= 2;
  });
}

}  // namespace
}  // namespace stoker::testing
