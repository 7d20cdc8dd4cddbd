#pragma once

// Where the GPUs' hours went, from a history, a fleet or a log.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "usage/state.h"

namespace stoker::usage {

inline constexpr double kHourSeconds = 3600;

/// Sums over time, so that tallies of any spans add up.
struct Tally {
  EnumMap<State, double> seconds;
  double percent_seconds = 0;  ///< Utilization times the seconds that it lasted.
  double joules = 0;
  double powered_seconds = 0;  ///< In which the power was known.
  std::optional<double> peak_memory_bytes;

  void add(const Sample& sample, State state, double length);
  Tally& operator+=(const Tally& more);

  [[nodiscard]] double all_seconds() const;
  [[nodiscard]] double judged_seconds() const { return all_seconds() - seconds[State::kUnknown]; }
  /// Free, held but idle, or likely hung. This and the next two are unknown if never measured.
  [[nodiscard]] std::optional<double> idle_seconds() const;
  [[nodiscard]] std::optional<double> mean_utilization() const;
  [[nodiscard]] std::optional<double> kilowatt_hours() const;
};

struct GpuName {
  std::string host;  ///< Only in a fleet.
  std::optional<int> index;
  std::string uuid;
  std::string model;
  std::optional<double> memory_bytes;

  /// "GPU 0", or "node7 GPU 0".
  [[nodiscard]] std::string label() const;
};

struct GpuUse {
  GpuName gpu;
  Tally tally;
  std::optional<double> gap_seconds;  ///< Between its first and last samples, with none.
  bool is_timed = true;               ///< False for one sample alone, which has no length.
  bool knows_holders = true;          ///< Whether free time can be told from held time.
};

/// A user's, or one command's of a user. Where several hold a GPU, each has its share by memory.
struct HolderUse {
  std::string user;
  std::string command;
  Tally tally;
  std::optional<double> gpu_memory_bytes;
};

struct Account {
  std::string source;  ///< "history", "logs" or "prometheus".
  std::optional<double> from;
  std::optional<double> to;  ///< Both in Unix seconds; a log's clock is taken as UTC.
  std::vector<GpuUse> gpus;
  std::vector<HolderUse> users;
  std::vector<HolderUse> jobs;
  std::vector<Warning> warnings;
};

/// Work that would fit on one GPU, by its peak memory and mean utilization. A prediction.
struct Sharers {
  std::vector<std::string> names;
  double memory_share = 0;
  double utilization = 0;
};

/// Of the jobs or, where the source knows none, of what each GPU ran.
std::vector<Sharers> could_share(const Account& account);

}  // namespace stoker::usage
