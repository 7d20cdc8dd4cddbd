#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stoker::devices {

/// What is sampled. A recording stores these names.
struct Quantity {
  std::string_view name;
  std::string_view unit;
};

// Of processes. 100% is one core.
inline constexpr Quantity kCpu{"CPU", "%"};
inline constexpr Quantity kRunQueueWait{"run-queue wait", "%"};
inline constexpr Quantity kSwitches{"context switches", "1/s"};
inline constexpr Quantity kThreads{"threads", ""};
inline constexpr Quantity kResidentMemory{"resident memory", "bytes"};
inline constexpr Quantity kMinorFaults{"minor page faults", "1/s"};
inline constexpr Quantity kMajorFaults{"major page faults", "1/s"};
inline constexpr Quantity kDiskRead{"read from disk", "bytes/s"};
inline constexpr Quantity kCacheRead{"read from cache", "bytes/s"};
inline constexpr Quantity kDiskWrite{"written to disk", "bytes/s"};
// Of the host.
inline constexpr Quantity kThrottled{"cgroup periods throttled", "%"};

struct Reading {
  std::string name;
  std::string_view unit;
  double value = 0;
};

/// Takes only what is known.
class Readings {
 public:
  void add(std::string name, std::string_view unit, std::optional<double> value) {
    if (value) all_.push_back({std::move(name), unit, *value});
  }
  void add(Quantity quantity, std::optional<double> value) {
    add(std::string{quantity.name}, quantity.unit, value);
  }
  [[nodiscard]] const std::vector<Reading>& all() const { return all_; }

 private:
  std::vector<Reading> all_;
};

}  // namespace stoker::devices
