#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <tuple>

#include "inject/recorder/writer.h"

namespace stoker::recorder {

/// Writes values over time. Each series keeps all of its first values, and then ever fewer.
class Metrics {
 public:
  static constexpr std::size_t kMostSeries = 256;
  static constexpr std::uint64_t kFirstReadings = 10'000;

  explicit Metrics(Writer& writer) : writer_(&writer) {}

  /// `series.id` is ignored.
  void add(wire::Series series, std::int64_t at_ns, double value);
  /// Writes each series' last value, if it was left out.
  void finish();

 private:
  struct State {
    wire::Reading latest;
    std::int64_t first_ns = 0;
    std::int64_t written_ns = 0;
    std::uint64_t count = 0;
  };

  Writer* writer_;
  std::mutex mutex_;
  std::map<std::tuple<wire::Owner, std::uint32_t, std::string>, State> states_;
};

}  // namespace stoker::recorder
