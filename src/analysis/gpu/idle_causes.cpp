#include "analysis/gpu/idle_causes.h"

#include <algorithm>

namespace stoker::analysis {
namespace {

using namespace std::chrono_literals;

// From a launch, or from the end of the work before it, to a kernel's start takes up to some tens
// of microseconds. Work that takes longer to start was waiting for something else.
constexpr Duration kStartLatency = 50us;
// Python takes about this long to get from one operator to the next, through modules' calls and
// argument parsing. That is dispatching too; a longer pause is other code.
constexpr Duration kDispatchPause = 50us;
// An operator that runs this long without one call to the GPU is computing on the CPU.
constexpr Duration kCpuOperator = 1ms;
// How far before a launch its stream's wait for an event is looked for.
constexpr std::uint32_t kCallsBeforeLaunch = 8;

std::optional<IdleCause> cause_of(PhaseKind kind) {
  if (kind == PhaseKind::kData) return IdleCause::kData;
  if (kind == PhaseKind::kCheckpoint) return IdleCause::kCheckpoint;
  if (kind == PhaseKind::kGc) return IdleCause::kGc;
  return std::nullopt;
}

IntervalSet dispatching(const Thread& thread) {
  IntervalSet operators;
  IntervalSet on_cpu;
  for (const Slice& slice : thread.operators) {
    operators.append(slice.time);
    if (slice.time.length() < kCpuOperator) continue;
    const auto call = std::ranges::lower_bound(thread.calls, slice.time.begin, {},
                                               [](const Slice& c) { return c.time.begin; });
    if (call == thread.calls.end() || call->time.begin >= slice.time.end) on_cpu.append(slice.time);
  }
  IntervalSet calls;
  for (const Slice& call : thread.calls) calls.append(call.time);

  IntervalSet bridged;
  const IntervalSet either = operators.subtract(on_cpu).unite(calls);
  for (const Interval time : either.intervals()) bridged.append(time, kDispatchPause);
  return bridged;
}

}  // namespace

IdleCauses::IdleCauses(const Rank& rank, const HostTimeline& host)
    : rank_(&rank), host_(&host), kind_of_(rank.names, call_kind), doings_(rank.threads.size()) {}

Timeline<IdleCause> IdleCauses::gpu_related_work(const Thread& thread) {
  Parts calls;
  for (const Slice& call : thread.calls) {
    const CallKind kind = kind_of_(call.name);
    if (kind == CallKind::kBlocking || kind == CallKind::kBlockingCopy)
      calls.push_back({call.time, IdleCause::kSync});
    if (kind == CallKind::kAllocation) calls.push_back({call.time, IdleCause::kAllocation});
  }
  return Timeline<IdleCause>::innermost(std::move(calls))
      .over({dispatching(thread), IdleCause::kLaunch});
}

// NOLINTNEXTLINE(misc-no-recursion): once, for the training thread.
const Timeline<IdleCause>& IdleCauses::doings_of(std::size_t thread) {
  std::optional<Timeline<IdleCause>>& known = doings_[thread];
  if (known) return *known;
  Timeline<IdleCause> own = gpu_related_work(rank_->threads[thread]);
  if (!rank_->training_thread) return known.emplace(std::move(own));
  // Another thread, such as backward's, with nothing to do is waiting for the training thread.
  if (thread != rank_->training_thread)
    return known.emplace(own.over(doings_of(*rank_->training_thread)));

  Parts stalls;
  IntervalSet in_model;
  // A recording has no operators, but its model's phases are the dispatching of them.
  const bool by_phases = rank_->has_cpu_time && rank_->threads[thread].operators.empty();
  host_->visit(kAllTime, [&](Interval part, PhaseKind, std::optional<std::uint32_t> phase) {
    // By the phase's own kind, so that evaluation's fetches are data too.
    const std::optional<IdleCause> cause =
        phase ? cause_of(rank_->phases()[*phase].kind) : std::nullopt;
    if (cause) stalls.push_back({part, *cause});
    if (by_phases && phase && !cause) in_model.append(part);
  });
  return known.emplace(Timeline<IdleCause>::innermost(std::move(stalls))
                           .over(own)
                           .over({in_model, IdleCause::kLaunch}));
}

bool IdleCauses::follows_stream_wait(CallRef launch) {
  const std::vector<Slice>& calls = rank_->threads[launch.thread].calls;
  for (std::uint32_t back = 1; back <= std::min(launch.index, kCallsBeforeLaunch); ++back) {
    const CallKind kind = kind_of_(calls[launch.index - back].name);
    if (kind == CallKind::kStreamWait) return true;
    if (kind == CallKind::kKernelLaunch) break;
  }
  return false;
}

void IdleCauses::explain_gap(Interval gap, const GpuOp& before, const GpuOp& next, Parts& parts) {
  if (!next.launch) return parts.push_back({gap, IdleCause::kUnknown});
  const Instant launched = std::clamp(rank_->call(next.launch).time.end, gap.begin, gap.end);

  // A blocking call drains the GPU, so the launches that refill it are that call's cost too.
  IdleCause launching = IdleCause::kLaunch;
  if (launched > gap.begin) {
    doings_of(next.launch.thread)
        .visit({gap.begin, launched}, [&](Interval part, std::optional<IdleCause> doing) {
          if (doing == IdleCause::kSync) launching = IdleCause::kSync;
          parts.push_back(
              {part, doing == IdleCause::kLaunch ? launching : doing.value_or(IdleCause::kHost)});
        });
  }

  const Interval queued{launched, gap.end};
  if (queued.empty()) return;
  const bool waits_for_other_stream = launched == gap.begin && before.stream != next.stream;
  if (queued.length() <= kStartLatency && !waits_for_other_stream)
    return parts.push_back({queued, launching});
  const bool depends =
      waits_for_other_stream || rank_->gpus.size() > 1 || follows_stream_wait(next.launch);
  parts.push_back({queued, depends ? IdleCause::kDependency : IdleCause::kUnknown});
}

Timeline<IdleCause> IdleCauses::explain(const Gpu& gpu, const IntervalSet& idle) {
  Timeline<IdleCause> result;
  Parts parts;
  auto next = gpu.ops.begin();
  auto last_to_end = gpu.ops.begin();
  for (const Interval gap : idle.intervals()) {
    for (; next + 1 != gpu.ops.end() && next->time.begin < gap.end; ++next) {
      if (next->time.end >= last_to_end->time.end) last_to_end = next;
    }
    parts.clear();
    explain_gap(gap, *last_to_end, *next, parts);
    for (const auto& [time, cause] : parts) result.append(time, cause);
  }
  return result;
}

}  // namespace stoker::analysis
