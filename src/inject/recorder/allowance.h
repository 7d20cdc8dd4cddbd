#pragma once

#include <cstddef>
#include <cstdint>

#include "base/clock.h"

namespace stoker::recorder {

/// How many records of a kind may be written: so many at first, and so many more each second. This
/// is what bounds a long recording.
class Allowance {
 public:
  constexpr Allowance(double at_first, double each_second) noexcept
      : at_first_(at_first), rate_(each_second) {}

  /// False, and nothing is taken, if that many are not left at `at_ns`.
  bool take(std::size_t count, std::int64_t at_ns) {
    if (taken_ == 0) began_ns_ = at_ns;
    const double allowed = at_first_ + (rate_ * static_cast<double>(at_ns - began_ns_) / kSecondNs);
    if (taken_ + static_cast<double>(count) > allowed) return false;
    taken_ += static_cast<double>(count);
    return true;
  }

 private:
  double at_first_;
  double rate_;
  double taken_ = 0;
  std::int64_t began_ns_ = 0;
};

}  // namespace stoker::recorder
