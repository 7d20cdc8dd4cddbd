#include "replay/gpu_events.h"

#include <algorithm>
#include <unordered_set>

namespace stoker::replay {
namespace {

using namespace std::chrono_literals;
using analysis::CallKind;

// A copy's call that goes on to wait has queued the copy by then.
constexpr Duration kQueueingACopy = 10us;

struct LastOfStream {
  Instant issued = kAllTime.begin;
  const Slice* call = nullptr;
};

/// No earlier than the operation before it, so that the order of issue is the stream's.
Instant issue_time(const GpuOp& op, const Slice* call, const LastOfStream& last) {
  if (call == nullptr || call == last.call) return last.issued;
  Instant at = std::clamp(op.time.begin, call->time.begin, call->time.end);
  if (op.kind == GpuOpKind::kCopy && op.time.begin < call->time.end)
    at = std::min(at, call->time.begin + kQueueingACopy);
  return std::max(at, last.issued);
}

bool add_operations(const Rank& rank, const Gpu& gpu, std::span<const Interval> parts,
                    GpuEvents& events) {
  std::map<std::int32_t, LastOfStream> streams;
  const bool any_linked =
      std::ranges::any_of(gpu.ops, [](const GpuOp& op) { return bool{op.launch}; });
  for (const GpuOp& op : gpu.ops) {
    const Slice* const call = op.launch ? &rank.call(op.launch) : nullptr;
    LastOfStream& last = streams[op.stream];
    if (const DetailWindow* const window =
            call == nullptr ? rank.window_at(op.time.begin) : nullptr)
      last.issued = std::max(last.issued, window->time.begin - Duration{1});
    last = {any_linked ? issue_time(op, call, last) : op.time.begin, call};
    // Work belongs to the step in which its launch began.
    const Instant placed =
        call != nullptr && last.issued <= call->time.end ? call->time.begin : last.issued;
    const auto part = std::ranges::upper_bound(parts, placed, {}, &Interval::end);
    if (part == parts.end() || op.time.end <= part->begin - kQueueingACopy) continue;
    const auto stream =
        events.streams.try_emplace({gpu.index, op.stream}, events.streams.size()).first;
    if (events.streams.size() > kMostStreams) return false;
    events.of_parts[part - parts.begin()].push_back(
        {last.issued, &gpu, &op, call, op.launch.thread, stream->second, placed < part->begin});
  }
  return true;
}

void add_calls(const Rank& rank, std::size_t thread, Interval part, ByName<CallKind>& kind_of,
               const std::unordered_set<const Slice*>& copying, std::vector<GpuEvent>& events) {
  const std::vector<Slice>& calls = rank.threads[thread].calls;
  Instant outer_until = kAllTime.begin;  // The driver's call inside the runtime's is the same.
  for (auto call = std::ranges::lower_bound(calls, part.begin, {},
                                            [](const Slice& c) { return c.time.begin; });
       call != calls.end() && call->time.begin < part.end; ++call) {
    const CallKind kind = kind_of(call->name);
    if (kind == CallKind::kOther || call->time.begin < outer_until) continue;
    outer_until = call->time.end;
    if (kind == CallKind::kBlocking || kind == CallKind::kAllocation ||
        kind == CallKind::kStreamWait ||
        (kind == CallKind::kBlockingCopy && !copying.contains(&*call)))
      events.push_back({.at = call->time.begin, .call = &*call, .thread = thread});
  }
}

}  // namespace

std::optional<GpuEvents> gather_gpu_events(const analysis::AnalysedRank& analysed,
                                           const IntervalSet& parts) {
  const Rank& rank = analysed.rank();
  GpuEvents events{.of_parts = std::vector<std::vector<GpuEvent>>(parts.intervals().size())};
  if (rank.gpus.empty()) return events;
  for (const Gpu& gpu : rank.gpus) {
    if (!add_operations(rank, gpu, parts.intervals(), events)) return std::nullopt;
  }
  ByName<CallKind> kind_of{rank.names, analysis::call_kind};
  for (std::size_t i = 0; i < events.of_parts.size(); ++i) {
    std::vector<GpuEvent>& own = events.of_parts[i];
    std::unordered_set<const Slice*> copying;
    for (const GpuEvent& event : own) {
      if (event.call != nullptr && kind_of(event.call->name) == CallKind::kBlockingCopy)
        copying.insert(event.call);
    }
    for (std::size_t thread = 0; thread < rank.threads.size(); ++thread) {
      if (thread == rank.training_thread || !analysed.launches(thread).empty())
        add_calls(rank, thread, parts.intervals()[i], kind_of, copying, own);
    }
    std::ranges::stable_sort(own, {}, &GpuEvent::at);
  }
  return events;
}

}  // namespace stoker::replay
