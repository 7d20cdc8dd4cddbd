#pragma once

#include <cstdint>
#include <deque>

#include "wire/loop_records.h"

namespace stoker::recorder {

/// Adds the training thread's phases up as analysis would: the innermost phase has the time, a
/// batch that trains nothing is evaluation, and samples count once a micro-batch.
class StretchSums {
 public:
  /// Takes every phase, in the order of their ends. Those that are written whole come with no
  /// `sum`.
  void add(const wire::Phase& phase, wire::Stretch* sum);

 private:
  /// From one fetch to the next.
  struct Turn {
    std::int64_t begin_ns = 0;
    std::int64_t forward_end_ns = 0;
    std::int64_t fetch_ns = 0;
    std::int64_t fetch_cpu_ns = 0;
    std::int64_t forward_ns = 0;
    std::uint64_t samples = 0;
    bool has_batch = false;
    bool summed = false;
  };
  struct Step {
    std::uint64_t by_loader = 0;
    std::uint64_t by_model = 0;
    std::uint64_t micro_batch = 0;
    std::int64_t evaluation_ns = 0;
  };
  struct Finished {
    std::int64_t begin_ns;
    std::int64_t duration_ns;
  };

  std::int64_t own_time(const wire::Phase& phase);
  void end_turn(bool trained, wire::Stretch* sum);
  void end_step(const wire::Phase& phase, wire::Stretch* sum);

  std::deque<Finished> outermost_;
  Turn turn_;
  Step step_;
  std::int64_t step_began_ns_ = 0;
  std::int64_t backward_end_ns_ = 0;
  bool trains_ = false;
  std::int64_t loader_differs_ = 0;  // Steps in which it differs from the model, less the others.
};

}  // namespace stoker::recorder
