#pragma once

#include <atomic>
#include <cstdint>

#include "wire/loop_records.h"

namespace stoker::recorder {

/// Counts steps as they happen, in constant time and with no lock. Analysis has the last word on
/// them; this count places the windows and the stretches, and is the same on every rank.
///
/// A step ends with the best sign of one that has been seen so far: `stoker.step()`, an optimizer's
/// step, a backward, a batch, a forward. When a better sign appears, the count starts again.
class StepCounter {
 public:
  /// The number of steps so far if `phase` ends one, and else zero.
  std::uint64_t add(const wire::Phase& phase) {
    const int sign = strength_of(phase);
    const int best = best_.load(kRelaxed);
    if (sign == 0 || sign < best) return 0;
    if (sign > best) {
      best_.store(sign, kRelaxed);
      steps_.store(0, kRelaxed);
    } else if (phase.subject != pacer_.load(kRelaxed) &&
               others_.fetch_add(1, kRelaxed) < kCallsUntilReplaced) {
      return 0;
    }
    pacer_.store(phase.subject, kRelaxed);
    others_.store(0, kRelaxed);
    return steps_.fetch_add(1, kRelaxed) + 1;
  }

 private:
  static constexpr auto kRelaxed = std::memory_order_relaxed;
  // Of several optimizers, loaders or modules, one sets the pace, until it lets this many calls of
  // the others pass, as after a fold.
  static constexpr int kCallsUntilReplaced = 16;

  static int strength_of(const wire::Phase& phase) {
    switch (phase.type) {
      case wire::PhaseType::kForward:
        return 1;
      case wire::PhaseType::kFetch:
        return phase.has(wire::kFetchExhausted) ? 0 : 2;
      case wire::PhaseType::kBackward:
        return 3;
      case wire::PhaseType::kOptimizer:
        return 4;
      case wire::PhaseType::kDeclaredStep:
        return 5;
      default:
        return 0;
    }
  }

  std::atomic<int> best_{0};
  std::atomic<std::uint32_t> pacer_{0};
  std::atomic<int> others_{0};
  std::atomic<std::uint64_t> steps_{0};
};

}  // namespace stoker::recorder
