#include "analysis/progress.h"
#include "support/loop.h"
#include "support/trace.h"

namespace stoker::testing {
namespace {

using analysis::StepSource;

void add_turn(Trace& trace, Duration at) {
  trace.fetch(at, at + 2ms).op("aten::mm", at + 2ms, at + 4ms).on_thread(Trace::kAutogradThread);
  trace.op("MmBackward0", at + 4ms, at + 5ms)
      .op("torch::autograd::AccumulateGrad", at + 6ms, at + 7ms)
      .on_thread(1);
  trace.range("Optimizer.step#Adam.step", at + 8ms, at + 9ms)
      .range("Optimizer.step#Adam.step", at + 9ms, at + 10ms);
}

TEST_CASE("one marker around fifty updates is fifty steps") {
  Trace trace;
  trace.step(0ms, 500ms);
  for (Duration at = 0ms; at < 500ms; at += 10ms) add_turn(trace, at);
  const analysis::AnalysedRun run = trace.analyse();
  const analysis::StepSummary& steps = run.ranks.at(0).steps;
  CHECK(steps.count == 50);
  CHECK(steps.source == StepSource::kOptimizer);
  CHECK(steps.median == 10ms);
  CHECK(warns(run, "steps-from-optimizer"));
}

TEST_CASE("a trace's host ledger, with what it cannot show left unknown") {
  Trace trace;
  add_turn(trace.step(0ms, 10ms), 0ms);
  const analysis::RankSummary rank = trace.analyse().ranks.at(0);
  const auto& time = rank.host_time.value().time;
  CHECK(rank.steps.source == StepSource::kMarkers);
  CHECK(time[PhaseKind::kData] == 2ms);
  CHECK(time[PhaseKind::kForward] == 2ms);
  CHECK(time[PhaseKind::kBackward] == 3ms);
  CHECK(time[PhaseKind::kOptimizer] == 2ms);
  CHECK(time[PhaseKind::kOther] == 1ms);
  CHECK_FALSE(time[PhaseKind::kGc]);
  CHECK_FALSE(rank.steps.samples);
}

TEST_CASE("steps of a host that runs ahead are timed on the GPU") {
  Trace trace;
  for (int i = 0; i < 3; ++i)
    trace.step(i * 1ms, (i + 1) * 1ms)
        .launch(i * 1ms + 100us)
        .kernel("gemm", 1ms + i * 20ms, 21ms + i * 20ms);
  const analysis::StepSummary steps = trace.analyse().ranks.at(0).steps;
  CHECK(steps.timed_on_gpu);
  CHECK(steps.median == 20ms);
}

/// Each of `passes` is an embedding, eight layers and a head, a millisecond a kernel.
analysis::StepSummary steps_of_passes(int passes) {
  Trace trace;
  Duration at = 1ms;
  const auto run = [&](std::initializer_list<const char*> names) {
    for (const char* name : names) trace.run(name, at, at + 900us), at += 1ms;
  };
  for (int pass = 0; pass < passes; ++pass) {
    run({"embed"});
    for (int layer = 0; layer < 8; ++layer) run({"norm", "attend", "project"});
    run({"head"});
  }
  return trace.analyse().ranks.at(0).steps;
}

TEST_CASE("repeating kernels are steps, but a model's layers are not") {
  const analysis::StepSummary steps = steps_of_passes(4);
  CHECK(steps.source == StepSource::kKernelPattern);
  CHECK(steps.count == 4);
  CHECK(steps.median == 26ms);
  CHECK(steps_of_passes(1).count == 0);
}

TEST_CASE("warm-up and evaluation are kept out of the median, and in the counts") {
  Loop loop;
  loop.fetch(2ms).train(60ms);
  for (int step = 0; step < 10; ++step) {
    loop.add(30ms, {.quantity = 99,
                    .subject = 1,
                    .kind = PhaseKind::kForward,
                    .no_grad = true,
                    .eval_mode = true});
    loop.fetch(2ms).train(8ms);
  }
  const analysis::RankSummary rank = loop.analyse().ranks.at(0);
  CHECK(rank.steps.count == 12);
  CHECK(rank.steps.samples == 96);
  CHECK(rank.steps.warm_up_count == 2);
  CHECK(rank.steps.p95 == 10ms);
  CHECK(rank.host_time.value().span == 562ms);
  CHECK(rank.host_time.value().time[PhaseKind::kEvaluation] == 300ms);
}

TEST_CASE("one step that dwarfs the rest is pointed out") {
  const auto with_pause = [](Duration pause) {
    Loop loop;
    for (int step = 0; step < 20; ++step) loop.idle(step == 9 ? pause : 0ms).train(8ms);
    return warns(loop.analyse(), "one-slow-step");
  };
  CHECK(with_pause(5s));
  CHECK_FALSE(with_pause(40ms));
}

TEST_CASE("the innermost phase wins") {
  Loop loop;
  loop.fetch(10ms).idle(-8ms).add(3ms, {.kind = PhaseKind::kGc}).idle(5ms).train(4ms);
  const auto time = loop.analyse().ranks.at(0).steady_time.value().time;
  CHECK(time[PhaseKind::kData] == 7ms);
  CHECK(time[PhaseKind::kGc] == 3ms);
}

TEST_CASE("progress gives the recent rate and share of waiting") {
  analysis::ProgressMeter meter;
  for (Duration at = 100ms; at <= 1000ms; at += 100ms) {
    meter.add_data_wait(25ms);
    meter.add_steps(1, Instant{at});
  }
  const analysis::Progress progress = meter.progress().value();
  CHECK(progress.steps == 10);
  CHECK(progress.steps_per_second == 10);
  CHECK(progress.data_share == 0.25);
}

}  // namespace
}  // namespace stoker::testing
