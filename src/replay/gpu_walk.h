#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "replay/gpu_events.h"
#include "replay/host_walk.h"
#include "replay/stream_history.h"
#include "replay/tasks.h"

namespace stoker::replay {

/// Writes launches and waits into a script, and works out what each wait was for.
class GpuWalk {
 public:
  GpuWalk(const analysis::AnalysedRank& analysed, const StepSample& sample, const GpuEvents& events,
          Script& script, OriginFinder& origins);

  /// Takes all the parts, and fills in the script's usual latencies.
  void run() &&;

 private:
  struct Mean {
    Nanos sum = 0;
    double count = 0;
  };

  void take_part(Interval part, std::span<const GpuEvent> events);
  void take_launch(const GpuEvent& event);
  void skip_wait_for_queue(const GpuEvent& event);
  Instant add_stream_waits(const GpuEvent& event, bool collective);
  Nanos delay_of(const GpuEvent& event, Instant stream_free);
  void hold_for_copy(const GpuEvent& event, const Task& task);
  void take_call(const GpuEvent& event);
  void take_blocking_call(const GpuEvent& event, Hold hold);
  void end_hold(const GpuEvent& event, Instant released, Hold hold);
  [[nodiscard]] bool stalls_loop(const GpuEvent& event) const;
  [[nodiscard]] std::optional<std::uint16_t> recorded_stream(const Slice& call) const;

  const analysis::AnalysedRank* analysed_;
  const StepSample* sample_;
  const GpuEvents* events_;
  Script* script_;
  OriginFinder* origins_;
  HostWalk host_;
  TaskTable tasks_;
  StreamHistory history_;
  ByName<analysis::CallKind> kind_of_;
  std::unordered_map<std::uint32_t, std::int32_t> sync_streams_;  // By correlation.
  std::vector<bool> launches_kernels_;                            // By thread.

  std::vector<bool> awaits_event_;  // By stream: a call has made it wait.
  bool next_awaits_event_ = false;  // The same, of a call that names no stream.
  std::vector<std::optional<std::uint16_t>> last_stream_;  // By thread.
  std::optional<std::pair<Interval, Hold>> last_copy_;     // Its call.
  Duration usual_call_{};
  std::size_t deepest_queue_ = 0;
  bool queue_filled_ = false;
  Mean start_latency_;
  Mean gap_;
};

}  // namespace stoker::replay
