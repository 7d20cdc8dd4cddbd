// What bounds a long run's recording: windows, sums and names.

#include <cmath>

#include "analysis/run.h"
#include "import/recording/process_file.h"
#include "inject/recorder/names.h"
#include "inject/recorder/phase_filter.h"
#include "inject/recorder/step_counter.h"
#include "inject/recorder/windows.h"
#include "support/testing.h"
#include "wire/decoder.h"

namespace stoker::testing {
namespace {

using recorder::WindowPlan;
using wire::Occasion;
using wire::PhaseType;

constexpr std::int64_t kMs = 1'000'000;

TEST_CASE("windows come at the start and then ever further apart") {
  WindowPlan plan;
  plan.start(0, [] {});
  std::vector<std::uint64_t> edges;
  for (std::uint64_t step = 1; step <= 400; ++step) {
    const Occasion before = plan.wanted();
    plan.on_step(step, 0);
    if (plan.wanted() != before) edges.push_back(step);
  }
  CHECK(edges == std::vector<std::uint64_t>{20, 100, 109, 150, 159, 225, 234, 337, 346});
}

TEST_CASE("the first, second, fourth and eighth checkpoint get a window") {
  WindowPlan plan;
  plan.start(0, [] {});
  std::vector<std::uint64_t> traced;
  for (std::uint64_t step = 1; step < 100; ++step) {
    plan.on_step(step, 0);
    if (step < 30 || step % 5 != 0) continue;
    plan.on_checkpoint(0);
    if (plan.wanted() == Occasion::kCheckpoint) traced.push_back((step / 5) - 5);
  }
  CHECK(traced == std::vector<std::uint64_t>{1, 2, 4, 8});
}

TEST_CASE("a week of a busy GPU gives under ten million records, with steps or without") {
  for (const bool has_steps : {true, false}) {
    WindowPlan plan;
    plan.start(0, [] {});
    std::uint64_t records = 0;
    std::int64_t last_traced = 0;
    constexpr std::int64_t kWeek = 604'800;
    for (std::int64_t second = 1; second <= kWeek; ++second) {
      if (has_steps) plan.on_step(second, second * kSecondNs);
      plan.on_time(second * kSecondNs);
      if (plan.wanted() == Occasion::kNone) continue;
      records += 200'000;
      last_traced = second;
      plan.on_records(200'000, second * kSecondNs);
    }
    CHECK(records < 10'000'000);
    CHECK(last_traced > kWeek / 4);
  }
}

TEST_CASE("the step count follows one optimizer of two, and the next after a fold") {
  recorder::StepCounter counter;
  CHECK(counter.add({.type = PhaseType::kFetch}) == 1);
  CHECK(counter.add({.type = PhaseType::kBackward}) == 1);
  std::uint64_t steps = 0;
  for (int turn = 0; turn < 100; ++turn) {
    CHECK(counter.add({.type = PhaseType::kBackward}) == (turn == 0 ? 2 : 0));
    for (const std::uint32_t optimizer : {1, 2})
      steps = std::max(steps, counter.add({.type = PhaseType::kOptimizer, .subject = optimizer}));
  }
  CHECK(steps == 100);
  for (int turn = 0; turn < 100; ++turn)
    steps = counter.add({.type = PhaseType::kOptimizer, .subject = 3});
  CHECK(steps == 185);
}

/// A loop's phases, through the filter and back.
class FilteredLoop {
 public:
  explicit FilteredLoop(std::uint64_t whole_phases) : filter_(encoder_, whole_phases) {}

  void add(PhaseType type, std::int64_t length_ns, std::uint32_t subject = 1,
           std::uint8_t flags = 0) {
    const bool has_batch = type == PhaseType::kFetch || type == PhaseType::kForward;
    wire::Phase phase{type, flags, 1, now_ns_, length_ns, 0, subject, 0, has_batch ? 8U : 0U};
    if (steps_.add(phase) != 0) phase.flags |= wire::kEndsStep;
    if (type == PhaseType::kBackward)
      filter_.add({PhaseType::kCommunication, 0, 1, now_ns_ + (length_ns / 2), length_ns / 2}, {});
    filter_.add(phase, {});
    now_ns_ = phase.end_ns() + (kMs / 10);
    if (now_ns_ - flushed_ns_ > 440 * kMs) filter_.flush(flushed_ns_ = now_ns_, {}, false);
  }

  /// Two micro-batches a step. Every 300th evaluates and saves.
  void train(int steps) {
    for (int step = 1; step <= steps; ++step) {
      for (int micro_batch = 0; micro_batch < 2; ++micro_batch) {
        add(PhaseType::kFetch, (5 + (step % 7)) * kMs);
        add(PhaseType::kForward, 2 * kMs);
        add(PhaseType::kBackward, 4 * kMs);
      }
      add(PhaseType::kOptimizer, kMs);
      for (int batch = 0; step % 300 == 0 && batch < 1500; ++batch) {
        add(PhaseType::kFetch, kMs, 2);
        add(PhaseType::kForward, kMs, 1, wire::kForwardNoGrad | wire::kForwardEvalMode);
      }
      if (step % 300 == 0) add(PhaseType::kCheckpoint, 2000 * kMs);
    }
  }

  analysis::RankSummary read(bool killed) {
    if (!killed) filter_.flush(now_ns_, {}, true);
    const std::string file = wire::file_header() + encoder_.take_chunks();
    bytes = file.size();
    import::ProcessImporter importer{"file"};
    wire::Decoder{"file"}.feed(file, [&](const wire::Record& record) { importer.add(record); });
    analysis::RunAnalyser analyser{{}};
    analyser.add(std::move(importer).finish());
    return std::move(analyser).finish({}).ranks.at(0);
  }

  std::size_t bytes = 0;

 private:
  wire::ChunkEncoder encoder_;
  recorder::PhaseFilter filter_;
  recorder::StepCounter steps_;
  std::int64_t now_ns_ = kSecondNs;
  std::int64_t flushed_ns_ = 0;
};

bool within_percent(Duration a, Duration b, double percent) {
  return std::abs(share(a, b) - 1) * 100 <= percent;
}

TEST_CASE("a run that is summed gives the figures of one that is kept whole") {
  FilteredLoop kept{1'000'000};
  FilteredLoop summed{100};
  kept.train(3010);
  summed.train(3010);
  const analysis::RankSummary whole = kept.read(false);
  const analysis::RankSummary sums = summed.read(false);
  CHECK(sums.steps.summed > 2900);
  CHECK(summed.bytes * 4 < kept.bytes);
  CHECK(sums.steps.count == 3010);
  CHECK(sums.steps.samples == whole.steps.samples);
  CHECK(within_percent(*sums.steps.median, *whole.steps.median, 0.6));
  CHECK(within_percent(*sums.steps.p95, *whole.steps.p95, 0.6));
  CHECK(within_percent(*sums.steps.mean, *whole.steps.mean, 2));
  CHECK(sums.host_time->span == whole.host_time->span);
  for (const PhaseKind kind :
       {PhaseKind::kData, PhaseKind::kForward, PhaseKind::kBackward, PhaseKind::kOptimizer,
        PhaseKind::kCommunication, PhaseKind::kCheckpoint, PhaseKind::kEvaluation}) {
    INFO(kPhaseNames[kind]);
    CHECK(within_percent(*sums.host_time->time[kind], *whole.host_time->time[kind],
                         kind == PhaseKind::kEvaluation ? 5 : 0.1));
  }
  CHECK(sums.stalls.window == whole.stalls.window);
  CHECK(within_percent(sums.stalls.loaders.at(0).batches.lost,
                       whole.stalls.loaders.at(0).batches.lost, 0.1));
  CHECK(within_percent(sums.stalls.saves.at(0).cost.lost, whole.stalls.saves.at(0).cost.lost, 0.1));
}

TEST_CASE("summing holds back less than two seconds of steps") {
  for (const int steps : {100, 111, 127, 140}) {
    FilteredLoop loop{100};
    loop.train(steps);
    CHECK(steps - loop.read(true).steps.count < 2000 / 30);
  }
}

TEST_CASE("names without end lose their numbers, and leave room for kernels") {
  const TemporaryFolder folder;
  recorder::Writer writer{folder.path(), false};
  recorder::Names names{writer};
  const std::uint32_t first = names.intern("step 0").id;
  for (int step = 1; step < 40'000; ++step) names.intern("step " + std::to_string(step));
  CHECK(names.intern("step 987654").text == "step #");
  CHECK(names.intern("step 0").id == first);
  CHECK(names.id_of_code("gemm_128") != names.id_of_code("gemm_256"));
}

}  // namespace
}  // namespace stoker::testing
