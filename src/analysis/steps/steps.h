#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/enum_map.h"
#include "base/interval_set.h"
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
  kDeclared,
  kLast = kDeclared,
};

inline constexpr EnumMap<StepSource, std::string_view> kStepSourceNames{
    {"none", "markers", "optimizer", "backward", "batches", "forward", "ranges", "kernel-pattern",
     "declared"}};

struct Step {
  Interval time;
  /// What the step cost: its length without evaluation, or the GPU's time for it where the host
  /// runs ahead.
  Duration duration{};
  std::optional<std::int64_t> samples;
  /// Not warm-up, a step that compiled, or the stub of one that the profiler cut off.
  bool steady = true;
  bool compiled = false;
  std::size_t number = 0;  ///< Counted from the input's first, summed steps included.
};

struct Steps {
  StepSource source = StepSource::kNone;
  struct Summed {
    const Stretch* stretch;
    std::size_t first_number;
  };

  std::vector<Step> all;       ///< Those that were kept whole. In order; no two overlap.
  std::vector<Summed> summed;  ///< The rest of a long recording's, which are all steady.
  bool timed_on_gpu = false;

  /// From the first step's start to the last one's end.
  [[nodiscard]] std::optional<Interval> span() const;
  /// From the first steady step's start to the last one's end, without the steps that compiled.
  [[nodiscard]] IntervalSet steady_time() const;
  [[nodiscard]] std::size_t count() const;
  [[nodiscard]] std::size_t warm_up_count() const;
  /// The step that holds `at`.
  [[nodiscard]] std::optional<std::size_t> index_at(Instant at) const;
};

/// `evaluation` is that of `rank.phases()`.
Steps find_steps(const Rank& rank, const std::vector<bool>& evaluation);

}  // namespace stoker::analysis
