#pragma once

#include <span>
#include <vector>

#include "analysis/gpu/gpu_timeline.h"
#include "analysis/host_timeline.h"
#include "analysis/selection.h"
#include "analysis/steps/steps.h"
#include "model/rank.h"

namespace stoker::analysis {

struct Launch {
  Instant at;  ///< When the call began.
  const GpuOp* op;
};

/// A rank with its steps and timelines: what summaries and views are drawn from. It lives no longer
/// than the rank.
class AnalysedRank {
 public:
  /// `wanted_steps` counts from zero; empty means the whole input.
  AnalysedRank(const Rank& rank, const Selection& wanted_steps);

  [[nodiscard]] const Rank& rank() const { return *rank_; }
  [[nodiscard]] const std::vector<bool>& evaluation() const { return evaluation_; }
  [[nodiscard]] const HostTimeline& host() const { return host_; }
  [[nodiscard]] const std::vector<GpuTimeline>& gpus() const { return gpus_; }
  [[nodiscard]] std::size_t launches_without_work() const { return launches_without_work_; }

  /// Whether launching nothing can be told from work that was not recorded.
  [[nodiscard]] bool shows_gpu_work() const { return shows_gpu_work_; }
  /// What a thread launched, in order.
  [[nodiscard]] std::span<const Launch> launches(std::size_t thread) const {
    return launches_[thread];
  }
  /// See `IdleCauses::doings_of`. Empty for a thread that launched nothing.
  [[nodiscard]] const Timeline<IdleCause>& doings(std::size_t thread) const {
    return doings_[thread];
  }
  /// The rank's first event, which views count time from.
  [[nodiscard]] Instant origin() const { return origin_; }

  /// Only the wanted ones.
  [[nodiscard]] const Steps& steps() const { return steps_; }
  [[nodiscard]] std::size_t steps_in_input() const { return steps_in_input_; }

  /// From the first to the last thing that the training thread did.
  [[nodiscard]] std::optional<Interval> extent() const;

  /// The host's time that is wanted: all of it, or that of the wanted steps.
  [[nodiscard]] Interval window() const { return window_; }
  [[nodiscard]] bool wants(const Slice& slice) const { return window_.contains(slice.time.begin); }
  /// GPU work belongs to the step that launched it.
  [[nodiscard]] bool wants(const GpuOp& op) const { return window_.contains(issued_at(op)); }
  [[nodiscard]] Instant issued_at(const GpuOp& op) const {
    return op.launch ? rank_->call(op.launch).time.begin : op.time.begin;
  }
  /// From the first to the last of the work that was launched in `host_window`.
  [[nodiscard]] Interval work_of(const GpuTimeline& timeline, Interval host_window) const;

 private:
  void list_launches();
  void find_origin();
  void keep_steps(const Selection& wanted);

  const Rank* rank_;
  std::vector<bool> evaluation_;
  Steps steps_;
  HostTimeline host_;
  std::vector<GpuTimeline> gpus_;
  std::vector<std::vector<Launch>> launches_;
  std::vector<Timeline<IdleCause>> doings_;
  Instant origin_ = kAllTime.end;
  bool shows_gpu_work_ = false;
  std::size_t launches_without_work_ = 0;
  std::size_t steps_in_input_;
  Interval window_ = kAllTime;
};

}  // namespace stoker::analysis
