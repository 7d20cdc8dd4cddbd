#pragma once

#include <map>
#include <optional>

#include "analysis/analysed_rank.h"
#include "replay/origins.h"
#include "replay/script.h"
#include "replay/step_sample.h"

namespace stoker::replay {

/// Writes the host's time into a script, from one instant to the next.
///
/// A rank's threads make one line of actions. The training thread waits while backward's thread
/// runs, so the hand-over between them is the order of that line, and a thread that runs beside it
/// is taken to keep pace with it.
class HostWalk {
 public:
  HostWalk(const analysis::AnalysedRank& analysed, const StepSample& sample, Script& script,
           OriginFinder& origins);

  [[nodiscard]] Instant now() const { return now_; }
  /// Writes the work up to `until`, as that of a launch by `thread`.
  void work_until(Instant until, std::optional<std::size_t> thread = std::nullopt);
  /// Leaves out the time up to `until`, which was waiting.
  void skip_until(Instant until) { now_ = std::max(now_, until); }

 private:
  void begin_steps();
  void take(Interval part, PhaseKind kind, std::optional<std::uint32_t> phase);
  void take_data(Nanos length, std::uint32_t index);
  void take_beside_gpu(Interval part, PhaseKind kind);
  void add_work(Nanos length, Activity activity, PhaseKind phase);
  std::uint32_t loader_of(const Phase& phase);

  const analysis::AnalysedRank* analysed_;
  const StepSample* sample_;
  Script* script_;
  OriginFinder* origins_;
  bool collectives_block_;
  Instant now_ = kAllTime.begin;
  std::size_t thread_;
  std::optional<std::uint32_t> open_phase_;  // A fetch or a collective,
  std::size_t open_action_ = 0;              // and the action that gathers its time.
  std::optional<std::uint32_t> backward_;
  std::map<std::uint32_t, std::uint32_t> loaders_;
};

}  // namespace stoker::replay
