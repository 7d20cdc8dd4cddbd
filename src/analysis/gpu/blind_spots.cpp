#include "analysis/gpu/blind_spots.h"

#include <algorithm>
#include <tuple>

#include "analysis/gpu/call_names.h"

namespace stoker::analysis {
namespace {

// Every call takes a correlation id, and profilers leave out a few kinds of call. More ids than
// this missing between two launches means that a part of the file is.
constexpr std::int64_t kMostIdsLeftOut = 32;

// Switching tracing off is not one instant for all threads and kinds of record.
constexpr Duration kWindowEdge = std::chrono::milliseconds{5};

using WorkStarts = std::vector<std::optional<Instant>>;

/// For each call of each thread, when its work began; for untimed work, at once.
std::vector<WorkStarts> work_starts(const Rank& rank) {
  std::vector<WorkStarts> began(rank.threads.size());
  for (std::size_t t = 0; t < began.size(); ++t) began[t].resize(rank.threads[t].calls.size());
  for (const Gpu& gpu : rank.gpus) {
    for (const GpuOp& op : gpu.untimed) {
      if (op.launch) began[op.launch.thread][op.launch.index] = rank.call(op.launch).time.end;
    }
    for (const GpuOp& op : gpu.ops) {
      if (!op.launch) continue;
      std::optional<Instant>& first = began[op.launch.thread][op.launch.index];
      if (!first) first = op.time.begin;
    }
  }
  return began;
}

struct TracedLaunches {
  std::vector<Instant> lost;
  std::vector<Interval> seen;  // From a launch to the start of its work.

  void add(const std::vector<Slice>& calls, const WorkStarts& began, ByName<CallKind>& kind_of,
           bool copies_count) {
    bool capturing = false;  // Launches then go into a graph, and run nothing.
    Interval outer{kAllTime.begin, kAllTime.begin};
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const CallKind kind = kind_of(calls[i].name);
      if (kind == CallKind::kBeginCapture || kind == CallKind::kEndCapture)
        capturing = kind == CallKind::kBeginCapture;
      const bool copies = kind == CallKind::kCopy || kind == CallKind::kBlockingCopy;
      const bool leaves_work = kind == CallKind::kKernelLaunch || (copies && copies_count);
      const bool nested = calls[i].time.end <= outer.end;
      if (const std::optional<Instant> work = began[i]) {
        // The driver's call inside the runtime's has the id.
        if (nested && !lost.empty() && lost.back() == outer.begin) lost.pop_back();
        seen.push_back({calls[i].time.begin, *work});
      } else if (leaves_work && !capturing && !nested) {
        lost.push_back(calls[i].time.begin);
      }
      if (leaves_work && !nested) outer = calls[i].time;
    }
  }
};

}  // namespace

BlindSpots::BlindSpots(const Rank& rank) : rank_(&rank) { find_launches_without_work(); }

void BlindSpots::find_launches_without_work() {
  // A copy of nothing leaves no trace, so copies count as lost only if there is none at all.
  const bool shows_copies = std::ranges::any_of(rank_->gpus, [](const Gpu& gpu) {
    return std::ranges::count(gpu.ops, GpuOpKind::kCopy, &GpuOp::kind) > 0;
  });
  const std::vector<WorkStarts> began = work_starts(*rank_);
  ByName<CallKind> kind_of{rank_->names, call_kind};
  TracedLaunches launches;
  for (std::size_t t = 0; t < began.size(); ++t)
    launches.add(rank_->threads[t].calls, began[t], kind_of, !shows_copies);
  auto& [lost, seen] = launches;
  if (lost.empty()) return;

  // The last launches of a trace often had not run when it stopped. That hides nothing.
  std::ranges::sort(seen, {}, &Interval::begin);
  for (const Instant launch : lost) {
    const auto next = std::ranges::upper_bound(seen, launch, {}, &Interval::begin);
    // At a window's edge, a launch can be traced and its work not.
    const bool at_edge =
        !rank_->windows.empty() &&
        (next == seen.begin() || next == seen.end() || rank_->window_at(launch) == nullptr ||
         rank_->window_at(launch + kWindowEdge) == nullptr ||
         rank_->window_at(next[-1].begin) != rank_->window_at(next->begin));
    if (next != seen.end() && !at_edge) after_lost_launches_.push_back({launch, next->end});
  }
  launches_without_work_ = seen.empty() ? lost.size() : after_lost_launches_.size();
  most_work_is_lost_ = launches_without_work_ > 2 * seen.size();
}

/// An untimed operation ran after its launch, and between its neighbours in its stream.
void BlindSpots::add_untimed(const Gpu& gpu, std::vector<Interval>& spots) const {
  if (gpu.untimed.empty()) return;
  const auto place = [](const GpuOp& op) { return std::pair{op.stream, op.correlation}; };
  std::vector<GpuOp> in_streams = gpu.ops;
  std::ranges::stable_sort(in_streams, {}, place);
  for (const GpuOp& op : gpu.untimed) {
    Interval spot = kAllTime;
    if (op.correlation != 0) {
      const auto same = std::ranges::equal_range(in_streams, place(op), {}, place);
      if (same.begin() != in_streams.begin() && (same.begin() - 1)->stream == op.stream) {
        spot.begin = (same.begin() - 1)->time.end;
      }
      if (same.end() != in_streams.end() && same.end()->stream == op.stream)
        spot.end = same.end()->time.begin;
    }
    if (op.launch) spot.begin = std::max(spot.begin, rank_->call(op.launch).time.begin);
    spots.push_back(spot);
  }
}

/// A gap is believed only if the work before it and after it was launched in one window.
void BlindSpots::add_between_windows(const Gpu& gpu, std::vector<Interval>& spots) const {
  const DetailWindow* previous = nullptr;
  Instant since = kAllTime.begin;
  for (const GpuOp& op : gpu.ops) {
    const DetailWindow* const window =
        rank_->window_at(op.launch ? rank_->call(op.launch).time.begin : op.time.begin);
    if (window == nullptr || window != previous) spots.push_back({since, op.time.begin});
    previous = window;
    since = op.time.begin;
  }
}

/// Kineto writes its buffers in no order of time, so a file that stops early lacks work from
/// anywhere. A gap is believed only if the calls between the work before it and after it are there.
void BlindSpots::add_holes_of_cut_file(const Gpu& gpu, const IntervalSet& gaps,
                                       std::vector<Interval>& spots) const {
  std::vector<std::uint32_t> ids;
  for (const Thread& thread : rank_->threads) {
    for (const Slice& call : thread.calls) ids.push_back(call.detail);
  }
  std::ranges::sort(ids);
  for (const Interval gap : gaps.intervals()) {
    const auto next = std::ranges::lower_bound(gpu.ops, gap.end, {},
                                               [](const GpuOp& op) { return op.time.begin; });
    bool believed = next != gpu.ops.begin() && next != gpu.ops.end() && next->launch;
    if (believed) {
      const auto [low, high] = std::minmax((next - 1)->correlation, next->correlation);
      const auto present = std::ranges::upper_bound(ids, high) - std::ranges::upper_bound(ids, low);
      believed = std::int64_t{high - low} - present <= kMostIdsLeftOut;
    }
    if (!believed) spots.push_back(gap);
  }
}

IntervalSet BlindSpots::within(const Gpu& gpu, const IntervalSet& gaps) const {
  if (most_work_is_lost_) return gaps;
  std::vector<Interval> spots = after_lost_launches_;
  spots.insert(spots.end(), gpu.opaque.begin(), gpu.opaque.end());
  add_untimed(gpu, spots);
  if (!rank_->windows.empty()) add_between_windows(gpu, spots);
  if (rank_->damage.cut_short) add_holes_of_cut_file(gpu, gaps, spots);
  for (const Instant at : rank_->damage.lost) {
    const auto gap = std::ranges::upper_bound(gaps.intervals(), at, {}, &Interval::end);
    if (gap != gaps.intervals().end()) spots.push_back(*gap);
  }
  return IntervalSet{std::move(spots)}.intersect(gaps);
}

}  // namespace stoker::analysis
