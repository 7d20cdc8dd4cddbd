#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "inject/recorder/allowance.h"
#include "inject/recorder/stretch_sums.h"
#include "wire/encoder.h"

namespace stoker::recorder {

/// When the GPU was last traced. Until that has ended, `end_ns` is the largest number.
struct Traced {
  std::int64_t begin_ns = 0;
  std::int64_t end_ns = 0;

  [[nodiscard]] bool overlaps(std::int64_t from_ns, std::int64_t to_ns) const {
    return from_ns < end_ns && to_ns >= begin_ns;
  }
};

/// Writes the first phases of a run as they are, and sums the later ones over stretches. Of those
/// it keeps whole the steps in which the GPU was traced and, within an allowance, the unusual ones.
class PhaseFilter {
 public:
  /// 17 MB, and 250,000 ordinary steps.
  static constexpr std::uint64_t kWholePhases = 1'000'000;

  PhaseFilter(wire::ChunkEncoder& out, std::uint64_t whole_phases)
      : out_(&out), whole_left_(whole_phases) {}

  void add(const wire::Phase& phase, Traced traced);
  /// Writes what has been held back for long, or with `everything` all of it.
  void flush(std::int64_t now_ns, Traced traced, bool everything);

 private:
  bool is_kept_whole(Traced traced);
  void settle(Traced traced);
  void write_stretch();

  wire::ChunkEncoder* out_;
  std::uint64_t whole_left_;
  std::uint64_t past_limit_ = 0;
  bool summing_ = false;
  Allowance unusual_{10'000, 2};
  StretchSums sums_;
  std::optional<wire::Stretch> stretch_;
  std::vector<wire::Phase> held_;   // Of the step under way.
  std::optional<bool> step_whole_;  // Once a part of that step has been settled.
  std::uint32_t training_thread_ = 0;
  std::int64_t settled_until_ns_ = 0;
  double usual_step_ns_ = 0;
};

}  // namespace stoker::recorder
