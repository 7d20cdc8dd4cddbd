#include <random>

#include "report/json.h"
#include "support/trace.h"

namespace stoker::testing {
namespace {

using analysis::IdleCause;

TEST_CASE("GPU time is a union, in the order compute, communication, memory") {
  Trace trace;
  trace.run("a", 0ms, 10ms).run("b", 8ms, 15ms).run("ncclDevKernel_AllReduce", 12ms, 20ms);
  trace.launch(1ms).copy("Memcpy HtoD", 18ms, 23ms).run("c", 30ms, 31ms);
  const analysis::GpuLedger gpu = only_gpu(trace.analyse());
  CHECK(gpu.span == 31ms);
  CHECK(gpu.compute == 16ms);
  CHECK(gpu.communication == 5ms);
  CHECK(gpu.memory == 3ms);
  CHECK(gpu.idle() == 7ms);
}

TEST_CASE("a gap is split by what the launching thread was doing") {
  Trace trace;
  trace.run("a", 0ms, 10ms).fetch(5ms, 14ms).frame("torch/serialization.py(1): save", 14ms, 17ms);
  trace.range("Python GC", 17ms, 19ms)
      .op("aten::mm", 25ms, 30ms)
      .call("cudaMalloc", 26ms, 27ms)
      .run("b", 30ms, 31ms);
  const auto idle = only_gpu(trace.analyse()).idle_by_cause;
  CHECK(idle[IdleCause::kData] == 4ms);
  CHECK(idle[IdleCause::kCheckpoint] == 3ms);
  CHECK(idle[IdleCause::kGc] == 2ms);
  CHECK(idle[IdleCause::kHost] == 6ms);
  CHECK(idle[IdleCause::kAllocation] == 1ms);
  CHECK(idle[IdleCause::kLaunch] == 4ms);
}

TEST_CASE("sync is the blocking call and the refill, but not other code") {
  Trace trace;
  trace.run("a", 0ms, 10ms)
      .call("cudaStreamSynchronize", 1ms, 11ms)
      .op("aten::mm", 14ms, 16ms)
      .run("b", 16ms, 17ms);
  const auto idle = only_gpu(trace.analyse()).idle_by_cause;
  CHECK(idle[IdleCause::kSync] == 3ms);
  CHECK(idle[IdleCause::kHost] == 3ms);
  CHECK(idle[IdleCause::kLaunch] == 0ms);
}

TEST_CASE("an operator that computes on the CPU is host work") {
  Trace trace;
  trace.run("a", 0ms, 1ms)
      .op("aten::sort", 1ms, 9ms)
      .op("aten::mm", 9ms, 10ms)
      .run("b", 10ms, 11ms);
  CHECK(only_gpu(trace.analyse()).idle_by_cause[IdleCause::kHost] == 8ms);
}

TEST_CASE("a gap that another thread ends is charged to what the training thread did") {
  Trace trace;
  trace.step(0ms, 20ms).run("a", 0ms, 1ms).fetch(1ms, 9ms).on_thread(Trace::kAutogradThread);
  trace.op("MmBackward0", 9ms, 10ms).run("b", 10ms, 11ms);
  const auto idle = only_gpu(trace.analyse()).idle_by_cause;
  CHECK(idle[IdleCause::kData] == 8ms);
  CHECK(idle[IdleCause::kLaunch] == 1ms);
}

TEST_CASE("work that was launched in time is not the host's fault") {
  Trace trace;
  trace.fetch(1ms, 40ms).run("a", 0ms, 10ms).launch(100us).kernel("queued", 10'002us, 11ms);
  trace.on_stream(8)
      .launch(200us)
      .kernel("other stream", 15ms, 16ms)
      .launch(300us)
      .kernel("no reason", 22ms, 23ms);
  trace.skip_ids(1).kernel("no launch", 25ms, 26ms);
  const auto idle = only_gpu(trace.analyse()).idle_by_cause;
  CHECK(idle[IdleCause::kLaunch] == 2us);
  CHECK(idle[IdleCause::kDependency] == 4ms);
  CHECK(idle[IdleCause::kUnknown] == 8ms);
  CHECK(idle[IdleCause::kData] == 0ms);
}

TEST_CASE("work is joined to its launch by id, whatever the call's name") {
  for (const char* name :
       {"cuLaunchKernelEx", "cuLaunchKernel", "cudaGraphLaunch", "hipLaunchKernel", "INVALID"}) {
    Trace trace;
    trace.run("a", 0ms, 1ms)
        .fetch(1ms, 6ms)
        .call(name, 6ms, 7ms)
        .kernel("b", 7ms, 8ms)
        .kernel("c", 8001us, 9ms);
    const auto idle = only_gpu(trace.analyse()).idle_by_cause;
    CHECK(idle[IdleCause::kData] == 5ms);
    CHECK(idle[IdleCause::kLaunch] == 1001us);
  }
}

TEST_CASE("launches without kernels leave the GPU's time unknown") {
  Trace trace;
  trace.launch(1ms).launch(2ms);
  CHECK(trace.analyse().ranks.at(0).gpus.empty());
  CHECK(trace.analyse().ranks.at(0).launches_without_work == 2);

  trace.run("a", 3ms, 4ms).launch(6ms).run("b", 10ms, 11ms).launch(12ms);
  const replay::ReplayedRun run = trace.analyse();
  CHECK(run.ranks.at(0).launches_without_work == 3);
  CHECK(only_gpu(run).unobserved == 4010us);
  CHECK(warns(run, "launches-without-kernels"));
}

TEST_CASE("copies are lost if none of their calls has one") {
  Trace trace;
  trace.run("a", 0ms, 1ms).call("cudaMemcpy", 2ms, 9ms).run("b", 10ms, 11ms);
  CHECK(only_gpu(trace.analyse()).unobserved == 8ms);
  trace.call("cudaMemcpyAsync", 12ms, 13ms).copy("Memcpy HtoD", 13ms, 14ms);
  CHECK(only_gpu(trace.analyse()).unobserved == 0ms);
}

TEST_CASE("launches into a graph are not lost kernels") {
  Trace trace;
  trace.run("a", 0ms, 1ms)
      .call("cudaStreamBeginCapture", 2ms, 3ms)
      .launch(4ms)
      .call("cudaStreamEndCapture", 5ms, 6ms)
      .run("b", 7ms, 8ms);
  CHECK(trace.analyse().source.complete);
}

void add_random_event(Trace& trace) {
  const Duration begin = pick(1, 60) * 40us;
  const Duration end = begin + pick(0, 12) * 40us;
  trace.on_thread(pick(1, 2)).on_stream(pick(7, 8));
  const auto one_of = [](std::initializer_list<const char*> names) {
    return std::data(names)[pick(0, static_cast<int>(names.size()) - 1)];
  };
  const int kind = pick(0, 6);
  if (kind == 0) trace.op(one_of({"aten::mm", "MmBackward0", "c10d::allreduce_"}), begin, end);
  if (kind == 1)
    trace.range(one_of({"ProfilerStep#1", "Optimizer.step#SGD.step", "Python GC", "forward"}),
                begin, end);
  if (kind == 2) trace.fetch(begin, end);
  if (kind == 3)
    trace.call(one_of({"cudaLaunchKernel", "cudaMalloc", "cudaStreamSynchronize"}), begin, end);
  if (kind == 4) trace.copy("Memcpy HtoD", begin, end);
  if (kind >= 5)
    trace.launch(pick(1, 60) * 40us).kernel(one_of({"gemm", "relu", "ncclKernel"}), begin, end);
}

bool adds_up(const analysis::RankSummary& rank) {
  const analysis::GpuLedger& gpu = rank.gpus.at(0).ledger.value();
  const analysis::HostLedger& host = rank.host_time.value();
  Duration phases{};
  for (const std::optional<Duration>& time : host.time.values) phases += time.value_or(Duration{});
  return gpu.compute + gpu.communication + gpu.memory + gpu.idle() + gpu.unobserved == gpu.span &&
         phases == host.span;
}

TEST_CASE("ledgers add up, and nothing depends on the order of events") {
  check_property([] {
    Trace trace;
    trace.run("gemm", 1ms, 1100us);
    for (int count = pick(0, 50); count > 0; --count) add_random_event(trace);
    analysis::Request everything;
    for (const analysis::ViewEntry& view : analysis::all_views())
      everything.views.emplace_back(view.name);

    const replay::ReplayedRun run = trace.analyse(everything);
    std::ranges::shuffle(trace.events(), std::mt19937{static_cast<unsigned>(pick(0, 1000))});
    const replay::ReplayedRun shuffled = trace.analyse(everything);
    return adds_up(run.ranks.at(0)) &&
           report::analysis_object(run, diagnose::diagnose(run)) ==
               report::analysis_object(shuffled, diagnose::diagnose(shuffled));
  });
}

}  // namespace
}  // namespace stoker::testing
