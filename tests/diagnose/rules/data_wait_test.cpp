#include "diagnose/rules.h"
#include "support/findings.h"
#include "support/loop.h"
#include "support/trace.h"

namespace stoker::testing {
namespace {

std::optional<diagnose::Finding> after_steps(Loop loop, Duration wait, Duration cpu,
                                             Duration work) {
  for (int step = 0; step < 20; ++step) loop.fetch(wait, cpu).train(work);
  return shown("data-wait", loop.analyse());
}

std::string fix_of(const std::optional<diagnose::Finding>& finding) {
  return spelled(finding.value().fix);
}

TEST_CASE("data wait: names the line, the loss and enough workers") {
  const diagnose::Finding finding = after_steps(Loop{}, 40ms, 40ms, 20ms).value();
  CHECK(finding.lost == 800ms);
  CHECK(finding.where.at(0).line == Loop::kLoaderLine);
  CHECK(spelled(finding.evidence.at(0)) ==
        "Time lost: 40.0 ms of each 60.0 ms step (67%), over 20 steps");
  CHECK(spelled(finding.fix) == "DataLoader(..., num_workers=3, persistent_workers=True)");
  // The model is 5% slower beside the workers, and receiving a batch takes 2 ms.
  CHECK(gain(finding) == about(60 / 23.0));
}

TEST_CASE("data wait: says what the ledger's data has beyond the loss") {
  Loop loop{{.workers = 2}};
  for (int step = 0; step < 10; ++step) loop.fetch(28ms).train(5ms).receive(2ms).train(5ms);
  const diagnose::Finding finding = shown("data-wait", loop.analyse()).value();
  CHECK(finding.lost == 280ms);
  CHECK(spelled(finding.evidence.at(2)) == "Receiving batches that were ready takes another 5%");
}

TEST_CASE("data wait: under the Hugging Face Trainer, the fix is its arguments") {
  const Setup setup{.cores = 8, .threads = 1, .has_hugging_face_trainer = true};
  CHECK(fix_of(after_steps(Loop{{.workers = 0}, setup}, 40ms, 40ms, 20ms))
            .ends_with("(..., dataloader_num_workers=3, dataloader_persistent_workers=True))"));
}

TEST_CASE("data wait: no workers where no core is free, unless they would sleep") {
  const Setup full{.cores = 2, .threads = 2};
  const diagnose::Finding barred =
      after_steps(Loop{{.workers = 0}, full}, 20ms, 20ms, 40ms).value();
  CHECK_FALSE(barred.predicted);
  CHECK(barred.worth() == about(1.5));
  CHECK(spelled(barred.unpredicted) ==
        "Workers will not help here: no core is free (of 2). With 4 cores and num_workers=2: 1.40x "
        "as fast.");
  CHECK(fix_of(after_steps(Loop{{.workers = 0}, full}, 80ms, 80ms, 20ms))
            .ends_with("torch.set_num_threads(1), and DataLoader(..., num_workers=2, "
                       "persistent_workers=True)"));
  CHECK(fix_of(after_steps(Loop{{.workers = 0}, full}, 20ms, 1ms, 40ms))
            .starts_with("DataLoader(..., num_workers=2"));
  const Loader sleeping{.workers = 2, .worker_cpu = 1s, .worker_wall = 10s};
  CHECK(fix_of(after_steps(Loop{sleeping, full}, 60ms, 1ms, 20ms))
            .starts_with("DataLoader(..., num_workers=9"));
  const Loader crowded{.workers = 8, .worker_cpu = 20s, .worker_wall = 10s};
  CHECK(fix_of(after_steps(Loop{crowded, full}, 60ms, 1ms, 20ms))
            .starts_with("Make each sample cheaper"));
}

TEST_CASE("data wait: quiet about small shares and waits too short to win back") {
  CHECK_FALSE(after_steps(Loop{}, 4ms, 4ms, 96ms));
  CHECK(after_steps(Loop{}, 6ms, 6ms, 94ms));
  CHECK_FALSE(after_steps(Loop{}, 2ms, 2ms, 8ms));
  CHECK(spelled(after_steps(Loop{}, 2ms, 2ms, 2ms).value().unpredicted)
            .ends_with("takes about as long."));
}

TEST_CASE("data wait: short waits are not ordinary when they are the job's own lines") {
  const auto spent_in = [](const Site& site, Duration work) {
    const Site fetcher{"/env/site-packages/torch/utils/data/_utils/fetch.py", 50, "fetch"};
    Loop loop;
    for (int step = 0; step < 20; ++step)
      loop.sample_next(3ms, {fetcher, site}).fetch(3ms, 3ms).train(work);
    return shown("data-wait", loop.analyse());
  };
  const Site own{"/job/train.py", 33, "__getitem__"};
  CHECK(fix_of(spent_in(own, 10ms)).starts_with("Make line 33 of __getitem__ cheaper"));
  CHECK_FALSE(spent_in(own, 17ms));
  CHECK_FALSE(
      spent_in({"/env/site-packages/torch/utils/data/_utils/collate.py", 9, "collate"}, 10ms));
}

TEST_CASE("data wait: causes that have a better fix than workers") {
  const Loader in_memory{.workers = 0, .batch_size = 512, .dataset = "TensorDataset"};
  CHECK(fix_of(after_steps(Loop{in_memory}, 10ms, 10ms, 10ms))
            .ends_with("RandomSampler(dataset), 512, drop_last=False))"));

  Loop loop;
  for (int step = 0; step < 20; ++step) loop.start_pass(10ms).fetch(1ms).train(8ms);
  CHECK(fix_of(shown("data-wait", loop.analyse())) == diagnose::kKeepTheIterator);
}

TEST_CASE("data wait: a trace's validation batches are not training's") {
  Trace trace;
  for (Duration at = 0ms; at < 1000ms; at += 100ms) {
    trace.fetch(at, at + 30ms)
        .op("aten::mm", at + 30ms, at + 31ms)
        .fetch(at + 31ms, at + 61ms)
        .op("aten::mm", at + 61ms, at + 62ms);
    trace.fetch(at + 62ms, at + 63ms)
        .op("aten::mm", at + 63ms, at + 80ms)
        .op("MmBackward0", at + 80ms, at + 99ms);
    trace.range("Optimizer.step#SGD.step", at + 99ms, at + 100ms);
  }
  const replay::ReplayedRun run = trace.analyse();
  CHECK(run.ranks.at(0).host_time.value().time[PhaseKind::kEvaluation] == 9 * 62ms);
  CHECK_FALSE(shown("data-wait", run));
}

TEST_CASE("data wait: receiving ready batches is not cured by workers") {
  const auto receiving = [](Duration each) {
    Loop loop{{.workers = 2}};
    for (int step = 0; step < 20; ++step) loop.receive(each).train(8ms);
    return shown("data-wait", loop.analyse());
  };
  CHECK_FALSE(receiving(2ms));
  CHECK(fix_of(receiving(20ms)).starts_with("More workers will not help"));

  Loop busy{{.workers = 1, .worker_cpu = 1s, .worker_wall = 2s}};
  for (int step = 0; step < 20; ++step) busy.receive(20ms).train(8ms);
  CHECK_FALSE(shown("data-wait", busy.analyse()).value().predicted);
}

TEST_CASE("data wait: on a GPU, only what leaves it idle counts") {
  Trace starved;
  Trace hidden;
  for (Duration at = 0ms; at < 1000ms; at += 100ms) {
    starved.step(at, at + 100ms).run("gemm", at, at + 70ms).fetch(at + 60ms, at + 99ms);
    hidden.step(at, at + 100ms).run("gemm", at, at + 99ms).fetch(at + 60ms, at + 99ms);
  }
  CHECK(shown("data-wait", starved.analyse()).value().lost == 9 * 29ms);
  CHECK_FALSE(shown("data-wait", hidden.analyse()));
}

TEST_CASE("data wait: found in a trace of one step, where it precedes all GPU work") {
  Trace trace;
  trace.step(0ms, 100ms).fetch(0ms, 60ms).run("gemm", 61ms, 100ms);
  CHECK(shown("data-wait", trace.analyse()).value().lost_share == 0.6);
}

}  // namespace
}  // namespace stoker::testing
