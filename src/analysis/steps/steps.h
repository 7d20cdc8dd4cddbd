#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/enum_map.h"
#include "model/rank.h"

namespace stoker::analysis {

enum class StepSource : std::uint8_t {
  kNone,
  kMarkers,
  kOptimizer,
  kBackward,
  kBatches,
  kForward,
  kRanges,
  kKernelPattern,
  kLast = kKernelPattern,
};

inline constexpr EnumMap<StepSource, std::string_view> kStepSourceNames{
    {"none", "markers", "optimizer", "backward", "batches", "forward", "ranges", "kernel-pattern"}};

struct Step {
  Interval time;
  /// What the step cost: its length without evaluation, or the GPU's time for it where the host
  /// runs ahead.
  Duration duration{};
  std::optional<std::int64_t> samples;
  bool steady = true;  ///< Neither warm-up nor the stub of a step that the profiler cut off.
};

struct Steps {
  StepSource source = StepSource::kNone;
  std::vector<Step> all;  ///< In order; no two overlap.
  bool timed_on_gpu = false;

  /// From the first step's start to the last one's end.
  [[nodiscard]] std::optional<Interval> span() const;
  [[nodiscard]] std::optional<Interval> steady_span() const;
  [[nodiscard]] std::size_t warm_up_count() const;
  /// The step that holds `at`.
  [[nodiscard]] std::optional<std::size_t> index_at(Instant at) const;
};

/// `evaluation` is that of `rank.phases()`.
Steps find_steps(const Rank& rank, const std::vector<bool>& evaluation);

}  // namespace stoker::analysis
