#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "model/gpu.h"
#include "replay/script.h"

namespace stoker::replay {

/// What has been queued on each stream so far, with the times at which it really ran.
class StreamHistory {
 public:
  struct Finished {
    Queued task;
    Instant end;
  };

  explicit StreamHistory(std::size_t streams) : ends_(streams) {}

  void add(std::uint16_t stream, const GpuOp& op) {
    ends_[stream].push_back(std::max(op.time.end, last_end(stream)));
  }

  [[nodiscard]] std::uint16_t streams() const { return static_cast<std::uint16_t>(ends_.size()); }
  [[nodiscard]] Instant last_end(std::uint16_t stream) const {
    return ends_[stream].empty() ? kAllTime.begin : ends_[stream].back();
  }
  [[nodiscard]] std::size_t unfinished_at(std::uint16_t stream, Instant at) const {
    return static_cast<std::size_t>(ends_[stream].end() -
                                    std::ranges::upper_bound(ends_[stream], at));
  }
  /// The last that had ended by then. With none, that is the last of the steps before, at no time.
  [[nodiscard]] Finished finished_by(std::uint16_t stream, Instant at) const {
    const std::vector<Instant>& ends = ends_[stream];
    const std::size_t back = unfinished_at(stream, at);
    return {{stream, static_cast<std::uint32_t>(back)},
            back == ends.size() ? kAllTime.begin : ends[ends.size() - 1 - back]};
  }
  /// The last to end by then on any stream but `except`.
  [[nodiscard]] std::optional<Finished> last_finished_by(
      Instant at, std::optional<std::uint16_t> except) const {
    std::optional<Finished> last;
    for (std::uint16_t stream = 0; stream < streams(); ++stream) {
      const Finished own = finished_by(stream, at);
      if (stream != except && own.end > (last ? last->end : kAllTime.begin)) last = own;
    }
    return last;
  }

 private:
  std::vector<std::vector<Instant>> ends_;  // Each never falls.
};

}  // namespace stoker::replay
