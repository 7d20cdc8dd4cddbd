#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/enum_map.h"
#include "base/timeline.h"
#include "model/rank.h"

namespace stoker::analysis {

/// Where the training thread's time went. The known entries add up to `span`.
struct HostLedger {
  Duration span{};
  EnumMap<PhaseKind, std::optional<Duration>> time;  ///< Nothing where the input cannot show it.

  friend bool operator==(const HostLedger&, const HostLedger&) = default;
};

/// What the training thread was doing at each instant. The innermost phase wins.
class HostTimeline {
 public:
  /// `evaluation` is that of `rank.phases()`.
  HostTimeline(const Rank& rank, const std::vector<bool>& evaluation);

  /// Of a stretch of summed steps, `window` gets its share of each entry.
  [[nodiscard]] HostLedger ledger(Interval window) const;
  [[nodiscard]] HostLedger ledger(const IntervalSet& parts) const;
  /// The time of which only sums are known. `visit` gives it as other time.
  [[nodiscard]] const IntervalSet& summed() const { return summed_; }

  [[nodiscard]] PhaseKind kind_at(Instant at) const {
    const std::optional<std::uint32_t> owner = owners_.at(at);
    return owner ? kinds_[*owner] : PhaseKind::kOther;
  }

  /// Calls `take(interval, kind, phase)` for consecutive parts of `window`. `phase` is an index
  /// into `Rank::phases()`, or nothing between phases.
  template <typename Take>
  void visit(Interval window, const Take& take) const {
    owners_.visit(window, [&](Interval part, std::optional<std::uint32_t> owner) {
      const bool is_phase = owner && *owner < phase_count_;
      take(part, owner ? kinds_[*owner] : PhaseKind::kOther, is_phase ? owner : std::nullopt);
    });
  }

 private:
  EnumMap<PhaseKind, bool> shows_;
  std::size_t phase_count_;
  std::span<const Stretch> stretches_;
  IntervalSet summed_;
  std::vector<PhaseKind> kinds_;  // Of each phase, and then of what lies over them.
  Timeline<std::uint32_t> owners_;
};

}  // namespace stoker::analysis
