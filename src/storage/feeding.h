#pragma once

// Whether storage keeps GPUs fed. These are predictions, from what was measured.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/enum_map.h"
#include "storage/read_test.h"

namespace stoker::storage {

/// What one GPU takes when it never waits for data.
struct Demand {
  std::optional<double> samples_per_second;
  double bytes_per_second = 0;
  std::string basis;  ///< How a sample's size was arrived at.

  // Only from a recording.
  std::optional<int> readers;
  std::optional<double> cores;
  std::optional<double> memory_bytes;
  std::optional<std::int64_t> checkpoint_bytes;
};

/// A sample's size is `sample_bytes`, or else a file's where each is one, or else what the recorded
/// job read. Both throw `Error` if it cannot be known.
struct SampleSize {
  std::optional<double> given;
  std::optional<double> of_file;
};
Demand demand_of_run(const std::filesystem::path& recording, SampleSize size);
/// "2000" or "2000 samples/s", or bytes such as "500MB/s".
Demand demand_of_rate(std::string_view typed, SampleSize size);

enum class Limit : std::uint8_t { kNone, kReaders, kDevice, kLast = kDevice };
inline constexpr EnumMap<Limit, std::string_view> kLimitNames{{"none", "readers", "device"}};

/// MLPerf Storage's bar.
inline constexpr double kFedUtilization = 0.9;

struct Feeding {
  int gpus = 1;     ///< That are to be fed,
  int readers = 1;  ///< by so many in all.
  double needed_bytes_per_second = 0;
  double reached_bytes_per_second = 0;
  double utilization = 0;  ///< The time that such a GPU computes.
  int gpus_fed = 0;        ///< With as many readers as it takes.
  Limit limit = Limit::kNone;
  std::optional<int> readers_needed;
};

/// `curve` is cold, by rising readers, and has a reading with `readers`.
Feeding feeding_of(std::span<const Reading> curve, const Demand& demand, int gpus, int readers);

/// The first that is within a tenth of the fastest.
const Reading& enough_of(std::span<const Reading> curve);

}  // namespace stoker::storage
