#pragma once

#include <cstdint>
#include <string_view>

#include "base/enum_map.h"
#include "base/time.h"

namespace stoker::analysis {

/// What held up the work that ended an idle gap.
enum class IdleCause : std::uint8_t {
  kData,
  kLaunch,
  kSync,
  kAllocation,
  kCheckpoint,
  kGc,
  kHost,
  kDependency,
  kUnknown,
  kLast = kUnknown,
};

inline constexpr EnumMap<IdleCause, std::string_view> kIdleCauseNames{
    {"data", "launch", "sync", "allocation", "checkpoint", "gc", "host", "dependency", "unknown"}};

/// Where a GPU's time went. The entries add up to `span`.
struct GpuLedger {
  Duration span{};
  Duration compute{};
  Duration communication{};  ///< Only the part that no other kernel overlaps.
  Duration memory{};
  Duration unobserved{};
  EnumMap<IdleCause, Duration> idle_by_cause;

  [[nodiscard]] Duration idle() const {
    Duration sum{};
    for (const Duration part : idle_by_cause.values) sum += part;
    return sum;
  }

  GpuLedger& operator+=(const GpuLedger& other) {
    span += other.span;
    compute += other.compute;
    communication += other.communication;
    memory += other.memory;
    unobserved += other.unobserved;
    for (const IdleCause cause : kEvery<IdleCause>)
      idle_by_cause[cause] += other.idle_by_cause[cause];
    return *this;
  }

  friend bool operator==(const GpuLedger&, const GpuLedger&) = default;
};

}  // namespace stoker::analysis
