#include "replay/gpu_walk.h"

#include <algorithm>
#include <utility>

#include "base/statistics.h"
#include "base/text.h"

namespace stoker::replay {
namespace {

using namespace std::chrono_literals;
using analysis::CallKind;

// Work starts within this time of being launched or of its turn, and a blocked host wakes as fast.
constexpr Duration kReaction = 50us;
// The GPU's clock is fitted to the host's, so a wait can seem to end this long before its work.
constexpr Duration kSkew = 10us;
// A blocking call that goes on this long after all that it can have waited for had another reason.
constexpr Duration kLongestWake = 1ms;
// CUDA lets about 1,024 launches wait on a stream. A slow launch behind half of that found it full.
constexpr std::size_t kQueueDepth = 1024;
// Copies from the host up to this size are asynchronous even from pageable memory.
constexpr std::int64_t kSmallCopyBytes = 64 << 10;

Hold hold_of_copy(const Task& task, const GpuOp& op) {
  if (task.phase == PhaseKind::kCheckpoint) return Hold::kSave;
  if (task.kind != TaskKind::kUpload || !task.pageable) return Hold::kSync;
  const bool small = task.bytes > 0 ? task.bytes <= kSmallCopyBytes : op.time.length() < kReaction;
  return small ? Hold::kSmallUpload : Hold::kUpload;
}

/// Whether the work that was queued before the part is far more than what it leaves queued. Then it
/// is no earlier step's end, and the part cannot be repeated without it.
bool inherits_work(Interval part, std::span<const GpuEvent> events) {
  Duration inherited{};
  Duration left{};
  for (const GpuEvent& event : events) {
    if (event.op == nullptr) continue;
    if (event.earlier) inherited += event.op->time.within({part.begin, kAllTime.end}).length();
    left += event.op->time.within({part.end, kAllTime.end}).length();
  }
  return inherited > 2 * left;
}

}  // namespace

GpuWalk::GpuWalk(const analysis::AnalysedRank& analysed, const StepSample& sample,
                 const GpuEvents& events, Script& script, OriginFinder& origins)
    : analysed_(&analysed),
      sample_(&sample),
      events_(&events),
      script_(&script),
      origins_(&origins),
      host_(analysed, sample, script, origins),
      tasks_(analysed, sample.parts, script),
      history_(events.streams.size()),
      kind_of_(analysed.rank().names, analysis::call_kind),
      launches_kernels_(analysed.rank().threads.size()),
      awaits_event_(events.streams.size()),
      last_stream_(analysed.rank().threads.size()) {
  for (const Sync& sync : analysed.rank().syncs) {
    if (sample.parts.contains(sync.time.begin)) sync_streams_[sync.correlation] = sync.stream;
  }
  std::vector<Duration> calls;
  for (const std::vector<GpuEvent>& part : events.of_parts) {
    for (const GpuEvent& event : part) {
      if (event.op == nullptr || event.call == nullptr) continue;
      calls.push_back(event.call->time.length());
      if (event.op->kind == GpuOpKind::kKernel) launches_kernels_[event.thread] = true;
    }
  }
  // Not the median: most launches of a host that runs ahead find the queue full.
  usual_call_ = quantile(std::move(calls), 0.25).value_or(Duration{});
}

void GpuWalk::run() && {
  script_->streams = events_->streams.size();
  for (std::size_t i = 0; i < events_->of_parts.size(); ++i)
    take_part(sample_->parts.intervals()[i], events_->of_parts[i]);
  script_->queue_depth = std::max(deepest_queue_ + 1, queue_filled_ ? 0 : kQueueDepth);
  script_->start_latency = start_latency_.sum / std::max(start_latency_.count, 1.0);
  script_->gap = gap_.sum / std::max(gap_.count, 1.0);
}

void GpuWalk::take_part(Interval part, std::span<const GpuEvent> events) {
  history_ = StreamHistory{events_->streams.size()};
  host_.skip_until(part.begin);
  host_.work_until(part.begin);
  const bool keeps_earlier = sample_->steps.size() == 1 && inherits_work(part, events);
  for (const GpuEvent& event : events) {
    const bool left_out = event.earlier
                              ? !keeps_earlier
                              : analysed_->host().kind_at(event.at) == PhaseKind::kEvaluation;
    if (!left_out) event.op == nullptr ? take_call(event) : take_launch(event);
    if (event.op != nullptr) history_.add(event.stream, *event.op);
    if (event.op != nullptr && event.call != nullptr) last_stream_[event.thread] = event.stream;
    if (!left_out && event.op != nullptr && event.call != nullptr && !event.earlier)
      hold_for_copy(event, script_->tasks[std::get<Launch>(script_->actions.back()).task]);
  }
  host_.work_until(part.end);
}

bool GpuWalk::stalls_loop(const GpuEvent& event) const {
  const std::optional<std::size_t> training = analysed_->rank().training_thread;
  if (!training || event.thread == training) return true;
  const auto launches = analysed_->launches(*training);
  const auto next =
      std::ranges::lower_bound(launches, event.call->time.begin, {}, &analysis::Launch::at);
  return launches_kernels_[event.thread] &&
         (next == launches.end() || next->at >= event.call->time.end);
}

std::optional<std::uint16_t> GpuWalk::recorded_stream(const Slice& call) const {
  const auto record = sync_streams_.find(call.detail);
  if (record == sync_streams_.end()) script_->inferred_waits = true;
  if (record == sync_streams_.end()) return std::nullopt;
  const auto stream = std::ranges::find(events_->streams, record->second,
                                        [](const auto& entry) { return entry.first.second; });
  return stream == events_->streams.end() ? std::nullopt : std::optional{stream->second};
}

void GpuWalk::skip_wait_for_queue(const GpuEvent& event) {
  const std::size_t queued = history_.unfinished_at(event.stream, event.at);
  deepest_queue_ = std::max(deepest_queue_, queued);
  if (queued < kQueueDepth / 2 || event.call->time.length() < 2 * usual_call_ ||
      host_.now() >= event.at || contains(analysed_->rank().names[event.call->name], "Graph"))
    return;
  queue_filled_ = queue_filled_ || event.call->time.length() > kReaction;
  host_.work_until(std::min(event.call->time.begin + usual_call_, event.at), event.thread);
  host_.skip_until(event.at);
}

// Most inputs say only that a stream waits, and not for which event. So it is taken to wait for the
// last work of each other stream that had ended when it went on.
Instant GpuWalk::add_stream_waits(const GpuEvent& event, bool collective) {
  Instant free = history_.last_end(event.stream);
  const auto wait_for = [&](const StreamHistory::Finished& other) {
    script_->actions.emplace_back(StreamWait{event.stream, other.task});
    free = std::max(free, other.end);
  };
  const Instant begin = event.op->time.begin;
  if (std::exchange(next_awaits_event_, false) || awaits_event_[event.stream] || collective) {
    awaits_event_[event.stream] = false;
    for (std::uint16_t stream = 0; stream < history_.streams(); ++stream) {
      const StreamHistory::Finished other = history_.finished_by(stream, begin + 1us);
      if (stream != event.stream && other.end != kAllTime.begin) wait_for(other);
    }
  }
  if (begin > std::max(free, event.at) + kReaction) {
    const auto other = history_.last_finished_by(begin + 1us, event.stream);
    if (other && other->end + kReaction >= begin) wait_for(*other);
  }
  return free;
}

Nanos GpuWalk::delay_of(const GpuEvent& event, Instant stream_free) {
  const Instant ready = std::max({stream_free, event.at, event.earlier ? host_.now() : event.at});
  const Duration slack = event.op->time.begin - ready;
  const bool after_launch = ready != stream_free;
  // Work can overlap what is before it, as the branches of a graph do.
  if (slack > kReaction || (!after_launch && slack < Duration{})) return nanos(slack);
  if (event.earlier && after_launch) return 0;
  Mean& mean = after_launch ? start_latency_ : gap_;
  mean.sum += nanos(std::max(slack, -kLongestWake));
  ++mean.count;
  return 0;
}

void GpuWalk::take_launch(const GpuEvent& event) {
  if (event.call != nullptr) {
    skip_wait_for_queue(event);
    host_.work_until(event.at, event.thread);
  }
  host_.work_until(event.at);
  const std::uint32_t task =
      tasks_.task_of(*event.gpu, *event.op, analysed_->host().kind_at(event.at - 1ns));
  const Instant free = add_stream_waits(event, script_->tasks[task].kind == TaskKind::kCollective);
  script_->actions.emplace_back(Launch{.length = nanos(event.op->time.length()),
                                       .delay = delay_of(event, free),
                                       .task = task,
                                       .stream = event.stream});
  last_copy_.reset();
}

void GpuWalk::hold_for_copy(const GpuEvent& event, const Task& task) {
  const bool blocking = kind_of_(event.call->name) == CallKind::kBlockingCopy;
  if ((event.op->kind != GpuOpKind::kCopy && !blocking) || !stalls_loop(event)) return;
  const Hold hold = hold_of_copy(task, *event.op);
  const Interval call = event.call->time;
  last_copy_ = {call, hold};
  if (!(task.pageable || blocking) || event.op->time.begin >= call.end) return;
  script_->actions.emplace_back(
      HostWait{.task = Queued{event.stream, 0},
               .early = nanos(std::max(event.op->time.end - call.end, 0ns)),
               .hold = hold});
  end_hold(event, event.op->time.end, hold);
  // PyTorch follows the copy with a synchronisation, and that is what gets counted.
  if (blocking || hold == Hold::kUpload) origins_->add({event.thread, call, event.call, hold});
}

void GpuWalk::take_call(const GpuEvent& event) {
  const Slice& call = *event.call;
  const CallKind kind = kind_of_(call.name);
  if (kind == CallKind::kStreamWait) {
    const std::optional<std::uint16_t> stream = recorded_stream(call);
    if (stream) awaits_event_[*stream] = true;
    next_awaits_event_ = next_awaits_event_ || !stream;
    return;
  }
  if (!stalls_loop(event) || call.time.end <= host_.now()) return;
  host_.work_until(call.time.begin, event.thread);
  Hold hold = kind == CallKind::kAllocation ? Hold::kAllocation : Hold::kSync;
  Interval waited = call.time;
  if (hold == Hold::kSync && last_copy_ && call.time.begin < last_copy_->first.end + kReaction) {
    hold = last_copy_->second;
    waited.begin = last_copy_->first.begin;
    last_copy_.reset();
  }
  if (hold != Hold::kUpload) origins_->add({event.thread, waited, &call, hold});
  if (kind == CallKind::kAllocation) script_->steps.back().allocates = true;
  const std::string_view name = analysed_->rank().names[call.name];
  // Freeing waits for all the GPU's work, and allocating does not.
  if (kind != CallKind::kAllocation || (contains(name, "Free") && !contains(name, "Async")))
    take_blocking_call(event, hold);
}

void GpuWalk::take_blocking_call(const GpuEvent& event, Hold hold) {
  const Slice& call = *event.call;
  const std::string_view name = analysed_->rank().names[call.name];
  const Instant until = call.time.end + kSkew;
  std::vector<StreamHistory::Finished> awaited;
  if (hold == Hold::kAllocation || contains_any(name, {"Device", "Ctx", "Thread"})) {
    // A stream that was still busy afterwards is another GPU's.
    for (std::uint16_t stream = 0; stream < history_.streams(); ++stream) {
      if (history_.last_end(stream) <= until + kReaction)
        awaited.push_back({{stream, 0}, history_.last_end(stream)});
    }
  } else {
    const std::optional<std::uint16_t> recorded = recorded_stream(call);
    if (const std::optional<std::uint16_t> stream =
            recorded ? recorded : last_stream_[event.thread]) {
      const bool drained =
          !contains(name, "Event") && history_.last_end(*stream) <= until + kReaction;
      awaited.push_back(history_.finished_by(*stream, drained ? kAllTime.end : until));
    }
    const auto other = history_.last_finished_by(until, std::nullopt);
    if (!recorded && other && other->end > call.time.begin &&
        other->end + kReaction >= call.time.end)
      awaited.push_back(*other);
  }
  Instant released = call.time.begin;
  for (const StreamHistory::Finished& finished : awaited) {
    const Duration early = finished.end > call.time.end ? finished.end - call.time.end : 0ns;
    script_->actions.emplace_back(
        HostWait{.task = finished.task, .early = nanos(early), .hold = hold});
    released = std::max(released, finished.end);
  }
  // What it waited for before the input's first work is an earlier step's.
  const Instant first_work = analysed_->gpus().front().span.begin;
  end_hold(
      event,
      call.time.end < first_work && hold != Hold::kAllocation ? call.time.end - kSkew : released,
      hold);
}

void GpuWalk::end_hold(const GpuEvent& event, Instant released, Hold hold) {
  const Instant end = event.call->time.end;
  host_.skip_until(std::min(released, end));
  const Duration rest = std::max(end - host_.now(), 0ns);
  if (hold == Hold::kSync && event.op == nullptr && rest > kLongestWake) {
    script_->actions.emplace_back(Work{nanos(rest), Activity::kUnexplained});
  } else {
    script_->actions.emplace_back(HostWait{.cost = nanos(rest), .hold = hold});
  }
  host_.skip_until(end);
}

}  // namespace stoker::replay
