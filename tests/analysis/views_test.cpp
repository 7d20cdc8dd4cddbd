#include <fmt/format.h>

#include "analysis/gpu/operator_cost.h"
#include "analysis/views/distribution.h"
#include "devices/gpu_peaks.h"
#include "support/trace.h"

namespace stoker::testing {
namespace {

using analysis::Cell;
using analysis::Table;

Table view_of(const std::vector<Trace>& ranks, const std::string& name) {
  std::vector<std::string> texts;
  texts.reserve(ranks.size());
  for (const Trace& trace : ranks) texts.push_back(trace.json());
  return analyse_texts(texts, {.views = {name}}).views.at(0);
}

Cell time(Duration duration) { return duration; }

TEST_CASE("a distribution's median is close and its deviation exact") {
  analysis::Distribution times;
  for (const Duration each : {2ms, 4ms, 4ms, 4ms, 5ms, 5ms, 7ms, 9ms, 5ms}) times.add(each);
  CHECK(std::chrono::abs(std::get<Duration>(times.median().value) - 5ms) < 20us);
  CHECK(times.deviation() == time(2ms));
}

TEST_CASE("operators get the GPU time that they and their children launched") {
  Trace trace;
  trace.op("aten::linear", 0ms, 10ms)
      .op("aten::mm", 1ms, 4ms)
      .launch(2ms)
      .kernel("gemm", 20ms, 27ms);
  trace.launch(6ms).kernel("add", 27ms, 29ms).launch(11ms).kernel("outside", 29ms, 60ms);
  const Table table = view_of({trace}, "operators");
  CHECK(table.rows.at(0) ==
        analysis::Row{"aten::mm", 1, time(7ms), time(7ms), time(3ms), time(3ms), 1});
  CHECK(table.rows.at(1) ==
        analysis::Row{"aten::linear", 1, time(2ms), time(9ms), time(7ms), time(10ms), 2});
}

TEST_CASE("a range is projected from its first GPU work to its last, backward's included") {
  Trace trace;
  trace.step(0ms, 2000ms).range("part", 500ms, 1600ms);
  for (int i = 0; i < 1500; ++i)
    trace.on_thread(1 + (i % 10 == 0 ? 1 : 0))
        .launch(i * 1ms + 100us)
        .kernel("k", i * 2ms + 1ms, i * 2ms + 2ms);
  const Table table = view_of({trace}, "ranges");
  CHECK(table.at(0, "gpu_us") == time(1500ms));
  CHECK(table.at(1, "gpu_us") == time(1000ms));
  CHECK(table.at(1, "projected_us") == time(1999ms));
}

TEST_CASE("launch delay and queue depth") {
  Trace trace;
  for (int i = 0; i < 3; ++i)
    trace.call("cudaLaunchKernel", i * 1ms, (i + 1) * 1ms)
        .kernel("k", 4ms + i * 2ms, 6ms + i * 2ms);
  CHECK(view_of({trace}, "launches").at(0, "mean_delay_us") == time(4ms));
  const Table queues = view_of({trace}, "queues");
  CHECK(queues.at(0, "max_depth") == Cell{3});
  CHECK(queues.at(0, "mean_depth") == Cell{1.5});
}

TEST_CASE("overlap and the longest gap") {
  Trace trace;
  trace.run("gemm", 0ms, 3ms)
      .run("ncclKernel", 2ms, 6ms)
      .fetch(6ms, 15ms)
      .run("next", 16ms, 17ms)
      .run("k", 18ms, 19ms);
  CHECK(view_of({trace}, "overlap").at(0, "overlap_percent") == Cell{25.0});
  const Table gaps = view_of({trace}, "gaps");
  CHECK(gaps.at(0, "duration_us") == time(10ms));
  CHECK(gaps.at(0, "cause") == Cell{"data"});
  CHECK(gaps.at(0, "ended_by") == Cell{"next"});
}

/// Collectives `first` to 9, which end at uneven times. They take 1 ms, after a wait of `wait`.
Trace collectives(std::string_view kernel, Duration wait, int first = 0, Duration clock = {}) {
  Trace trace;
  for (int i = first; i < 10; ++i) {
    const Duration end = clock + 100ms + i * i * 7ms + i * 20ms;
    trace.range("nccl:all_reduce", end - 2ms - wait, end - 1ms - wait)
        .run(kernel, end - 1ms - wait, end);
  }
  return trace;
}

TEST_CASE("wait is told from transfer, whatever the kernels are called") {
  for (const char* kernel : {"ncclKernel_AllReduce_RING_LL", "ncclDevKernel_AllReduce_Sum",
                             "ncclDevKernel_SendRecv", "rccl_main_kernel"}) {
    const std::vector<Trace> ranks{collectives(kernel, 5ms), collectives(kernel, 0ms)};
    const Table kinds = view_of(ranks, "collectives");
    CHECK(kinds.at(0, "kind") == Cell{"all_reduce"});
    CHECK(kinds.at(0, "transfer_us") == time(20ms));
    CHECK(kinds.at(0, "wait_us") == time(50ms));
    CHECK(view_of(ranks, "waits").at(0, "rank") == Cell{1});
  }
}

TEST_CASE("collectives are matched when a window begins later, on another clock") {
  Trace late = collectives("nccl", 0ms, 3, 40s);
  late.range("nccl:all_reduce", 50s, 50001ms).run("nccl", 50001ms, 50004ms);
  const Table table = view_of({collectives("nccl", 5ms), late}, "collectives");
  CHECK(table.at(0, "matched") == Cell{14});
  CHECK(table.at(0, "wait_us") == time(35ms));
}

TEST_CASE("one rank's collectives have no known wait, and a generic kernel no known kind") {
  Trace trace;
  const Table table = view_of({trace.run("ncclDevKernel_SendRecv", 0ms, 1ms)}, "collectives");
  CHECK(table.at(0, "kind") == Cell{});
  CHECK(table.at(0, "wait_us") == Cell{});
}

TEST_CASE("frequent sequences") {
  Trace trace;
  for (Duration at = 1ms; at < 30ms; at += 10ms) {
    trace.op("aten::layer_norm", at, at + 9ms).run("void a::moments<1>(int)", at + 1ms, at + 2ms);
    trace.run("scale", at + 3ms, at + 4ms).run("shift", at + 5ms, at + 6ms);
  }
  CHECK(view_of({trace}, "sequences").rows ==
        std::vector<analysis::Row>{
            {"aten::layer_norm", 3, 3, time(9ms), time(3ms), "moments > scale > shift"}});
}

TEST_CASE("memory that old traces give as single allocations is summed") {
  Trace trace;
  trace.run("k", 0ms, 1ms);
  for (const auto& [ts, bytes] : {std::pair{3, -70}, {1, 100}, {2, 50}}) {
    trace.raw(fmt::format(
        R"({{"ph": "i", "name": "[memory]", "ts": {}, "args": {{"Device Type": 1, "Device Id": 0, "Bytes": {}}}}})",
        ts, bytes));
  }
  const Table table = view_of({trace}, "memory");
  CHECK(table.at(1, "peak_bytes") == Cell{150});
  CHECK(table.at(2, "peak_bytes") == Cell{80});
}

TEST_CASE("the roofline of a product on an A100") {
  Trace trace;
  trace.op(
      "aten::mm", 0ms, 1ms,
      R"("Input Dims": [[4000, 3900], [3900, 5000]], "Input type": ["c10::BFloat16", "c10::BFloat16"])");
  trace.run("gemm", 500us, 1500us);
  const Table table = view_of({trace}, "roofline");
  CHECK(table.at(0, "flop_per_second") == Cell{156e12});
  CHECK(table.at(0, "roof_percent") == Cell{50.0});
  CHECK(table.at(0, "bound") == Cell{"compute"});
}

TEST_CASE("the cost of convolutions and attention") {
  const auto flops = [](std::string_view name, std::string_view dims, std::string_view values) {
    return analysis::cost_of(name, {.dims = dims, .values = values})
        .value_or(analysis::OperatorCost{})
        .flops;
  };
  // ResNet's first layer: 64 x 112 x 112 outputs of 3 x 7 x 7 products each.
  CHECK(flops("aten::convolution", "[[1,3,224,224],[64,3,7,7]]",
              R"(["","","","[2, 2]","[3, 3]","[1, 1]","False","[0, 0]","1"])") == 236'027'904);
  CHECK(
      flops(
          "aten::convolution_backward", "[[1,64,112,112],[1,3,224,224],[64,3,7,7]]",
          R"(["","","","[0]","[2, 2]","[3, 3]","[1, 1]","False","[0, 0]","1","[False, True, False]"])") ==
      236'027'904);
  CHECK(flops("aten::_scaled_dot_product_flash_attention", "[[2,4,8,16],[2,4,8,16],[2,4,8,16]]",
              R"(["","","","0.","False"])") == 32'768);
  CHECK(flops("aten::convolution", "[[1,3,224,224],[64,3,7,7]]", "") == 0);
  CHECK(flops("aten::mm", "[[], 3]", "") == 0);
}

TEST_CASE("GPUs are known by whole words of their names") {
  const auto bandwidth = [](std::string_view name, std::int64_t memory = 80e9) {
    return devices::peaks_of(name, memory).value_or(devices::GpuPeaks{}).gigabytes_per_second;
  };
  CHECK(bandwidth("NVIDIA L4") == 300);
  CHECK(bandwidth("NVIDIA L40S") == 864);
  CHECK(bandwidth("NVIDIA A100-PG509-200", 42e9) == 1555);
  CHECK(bandwidth("NVIDIA H100 PCIe") == 2000);
  CHECK(bandwidth("NVIDIA A10G") == 0);
  CHECK(bandwidth("NVIDIA A100-SXM4-80GB MIG 1g.10gb") == 0);
}

}  // namespace
}  // namespace stoker::testing
