#include "import/rank_builder.h"

#include <fmt/format.h>

#include "base/text.h"
#include "import/limits.h"
#include "import/trace_names.h"
#include "import/trace_phases.h"

namespace stoker::import {

namespace {

/// Importers give each allocation's size as it comes, in any order.
void accumulate_growth(Rank& rank) {
  for (Counter& counter : rank.counters) {
    if (counter.name != kMemoryGrowth) continue;
    double sum = 0;
    for (Counter::Point& point : counter.points) point.value = sum += point.value;
  }
}

}  // namespace

Warning unsupported_device(std::string_view file, std::string_view kind) {
  return {"unsupported-device",
          fmt::format("{} has work on an accelerator that stoker does not know ({}). Only the "
                      "host's time is explained.",
                      file, kind)};
}

Thread& RankBuilder::thread(std::int64_t pid, std::int64_t tid) {
  std::vector<Thread>& threads = rank_.threads;
  if (threads.empty() || threads[last_thread_].tid != tid || threads[last_thread_].pid != pid) {
    const auto [entry, added] = threads_.try_emplace({pid, tid}, threads.size());
    if (added) threads.push_back({.pid = pid, .tid = tid});
    last_thread_ = entry->second;
  }
  return threads[last_thread_];
}

Counter& RankBuilder::counter(std::optional<int> gpu, std::string_view name,
                              std::string_view unit) {
  auto& by_name = counters_[gpu];
  auto entry = by_name.find(name);
  if (entry == by_name.end()) {
    entry = by_name.emplace(name, rank_.counters.size()).first;
    rank_.counters.push_back({.name = std::string{name}, .unit = std::string{unit}, .gpu = gpu});
  }
  return rank_.counters[entry->second];
}

Gpu& RankBuilder::gpu(std::int64_t device) {
  Gpu& gpu = rank_.gpu(static_cast<int>(device));
  if (rank_.gpus.size() > kMaxGpusOfRank) {
    throw Error{
        fmt::format("{} names more than {} GPUs for one process", rank_.file, kMaxGpusOfRank),
        "No profiler writes that. Check that this is the trace."};
  }
  return gpu;
}

void RankBuilder::add_gpu_op(std::int64_t device, std::optional<Interval> time, GpuOp op) {
  op.time = time.value_or(Interval{});
  (time ? gpu(device).ops : gpu(device).untimed).push_back(op);
}

void RankBuilder::add_nvtx_range(Thread& thread, Interval time, std::string_view text) {
  const std::string_view name = before(before(text, ", op_id = "), ", seq = ");
  const bool is_operator = name.size() < text.size() && !is_pytorch_annotation(name) &&
                           !name.starts_with("FSDP::") &&
                           (contains(name, "::") || contains(text, ", seq = ") ||
                            role_of_operator(name) != Role::kNone || name.ends_with('_'));
  if (!is_operator) return thread.annotations.push_back({time, intern(name)});

  std::string inputs;
  if (const std::string_view dims = before(after(text, ", sizes = "), ", input_op_ids");
      !dims.empty()) {
    OperatorInputs{.dims = dims}.join_into(inputs);
  }
  thread.operators.push_back({time, intern(name), intern(inputs)});
}

Rank RankBuilder::sealed() && {
  seal(rank_);
  accumulate_growth(rank_);
  return std::move(rank_);
}

Rank RankBuilder::finish() && {
  Rank rank = std::move(*this).sealed();
  find_training_loop(rank);
  return rank;
}

}  // namespace stoker::import
