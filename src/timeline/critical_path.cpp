#include "timeline/critical_path.h"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/gpu/call_names.h"
#include "analysis/gpu/kernel_names.h"

namespace stoker::timeline {
namespace {

// Work that starts this soon after the work before it on its stream was queued behind that.
constexpr Duration kQueuedGap = std::chrono::microseconds{10};
// Work that starts this soon after its launch waited for nothing else.
constexpr Duration kLaunchLatency = std::chrono::microseconds{20};

struct Work {
  const GpuOp* op;
  const GpuOp* before;  // On its stream.
};

class PathWalk {
 public:
  explicit PathWalk(const analysis::AnalysedRank& analysed)
      : analysed_(&analysed),
        is_collective_(analysed.rank().names, analysis::is_collective_kernel) {
    const Rank& rank = analysed.rank();
    for (const Gpu& gpu : rank.gpus) {
      std::map<int, const GpuOp*> last;
      for (const GpuOp& op : gpu.ops) {
        if (analysed.wants(op)) work_.push_back({&op, std::exchange(last[op.stream], &op)});
      }
    }
    std::ranges::stable_sort(work_, {}, end_of);
    ByName<analysis::CallKind> kind_of{rank.names, analysis::call_kind};
    for (std::size_t thread = 0; thread < rank.threads.size(); ++thread) {
      if (analysed.launches(thread).empty()) continue;
      for (const Slice& call : rank.threads[thread].calls) {
        if (can_block(kind_of(call.name)) && waited_in(call.time)) waits_.push_back(call.time);
      }
    }
    std::ranges::sort(waits_, {}, &Interval::end);
  }

  std::vector<PathPart> walk() && {
    if (work_.empty()) return {};
    const Interval host = analysed_->extent().value_or(Interval{}).within(analysed_->window());
    start_ = host.empty() ? work_.front().op->time.begin : host.begin;
    now_ = std::max(host.end, end_of(work_.back()));
    const Work* work = now_ > end_of(work_.back()) ? follow_host() : &work_.back();
    while (work != nullptr) work = follow_gpu(*work);
    std::ranges::reverse(path_);
    return std::move(path_);
  }

 private:
  static Instant end_of(const Work& work) { return work.op->time.end; }

  static bool can_block(analysis::CallKind kind) {
    return kind == analysis::CallKind::kBlocking || kind == analysis::CallKind::kBlockingCopy ||
           kind == analysis::CallKind::kCopy || kind == analysis::CallKind::kAllocation;
  }

  /// The last to end by `at`, of those that began before it. So the walk always moves back.
  [[nodiscard]] const Work* last_by(Instant at) const {
    auto work = std::ranges::upper_bound(work_, at, {}, end_of);
    while (work != work_.begin() && work[-1].op->time.begin >= at) --work;
    return work == work_.begin() ? nullptr : &work[-1];
  }

  [[nodiscard]] bool waited_in(Interval call) const {
    const Work* const work = last_by(call.end);
    return work != nullptr && call.length() > kLaunchLatency && end_of(*work) > call.begin &&
           call.end - end_of(*work) < call.length() / 2;
  }

  void go_back_to(Instant from, std::string_view tone, int stream = -1) {
    if (from >= now_) return;
    if (!path_.empty() && path_.back().tone == tone && path_.back().stream == stream) {
      path_.back().time.begin = from;
    } else {
      path_.push_back({{from, now_}, tone, stream});
    }
    now_ = from;
  }

  const Work* follow_gpu(const Work& work) {
    const GpuOp& op = *work.op;
    go_back_to(op.time.begin, tone_of_work(op.kind, is_collective_(op.name)), op.stream);
    const Work* const latest = last_by(now_);
    const Instant launched = op.launch ? analysed_->rank().call(op.launch).time.end : start_;
    if (work.before != nullptr && work.before->time.begin < now_ &&
        now_ - work.before->time.end <= kQueuedGap && launched <= work.before->time.end) {
      return &*std::find_if(std::ranges::lower_bound(work_, work.before->time.end, {}, end_of),
                            work_.end(), [&](const Work& w) { return w.op == work.before; });
    }
    if (latest != nullptr && end_of(*latest) > launched && now_ - launched > kLaunchLatency)
      return latest;
    if (!op.launch) return latest;
    go_back_to(launched, "launch");
    return follow_host();
  }

  const Work* follow_host() {
    const auto after = std::ranges::upper_bound(waits_, now_, {}, &Interval::end);
    const Instant from = after == waits_.begin() ? start_ : after[-1].end;
    std::vector<std::pair<Instant, PhaseKind>> phases;
    analysed_->host().visit({from, now_}, [&](Interval part, PhaseKind kind, auto /*phase*/) {
      phases.emplace_back(part.begin, kind);
    });
    std::ranges::reverse(phases);
    for (const auto& [begin, kind] : phases) go_back_to(begin, kPhaseNames[kind]);
    if (after == waits_.begin()) return nullptr;
    const Work* const awaited = last_by(from);
    go_back_to(end_of(*awaited), "sync");
    return awaited;
  }

  const analysis::AnalysedRank* analysed_;
  ByName<bool> is_collective_;
  std::vector<Work> work_;       // By their end.
  std::vector<Interval> waits_;  // The same.
  std::vector<PathPart> path_;   // The latest first.
  Instant start_;
  Instant now_;
};

}  // namespace

std::string_view tone_of_work(GpuOpKind kind, bool is_collective) {
  if (kind != GpuOpKind::kKernel) return "memory";
  return is_collective ? "communication" : "compute";
}

std::vector<PathPart> critical_path(const analysis::AnalysedRank& analysed) {
  return PathWalk{analysed}.walk();
}

}  // namespace stoker::timeline
