#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/analysed_rank.h"
#include "analysis/hot_lines.h"
#include "analysis/stalls.h"
#include "analysis/usage.h"

namespace stoker::analysis {

struct StepSummary {
  StepSource source = StepSource::kNone;
  std::size_t count = 0;
  std::size_t in_input = 0;  ///< More than `count` if only some were asked for.
  std::size_t summed = 0;    ///< Of `count`, those that the recording holds only as sums.
  std::size_t markers = 0;
  std::optional<std::int64_t> samples;
  std::size_t warm_up_count = 0;
  Duration warm_up{};
  std::size_t compiled_count = 0;  ///< Left out for compiling, after warm-up.
  std::optional<Duration> began;   ///< Unix time of the first step, where the input knows it.
  bool timed_on_gpu = false;

  // Of the steady steps.
  std::optional<Duration> median;
  std::optional<Duration> p95;
  std::optional<Duration> mean;
  std::optional<double> samples_per_second;
  std::size_t slowest = 0;  ///< Its number,
  Duration slowest_duration{};
  double slowest_share = 0;  ///< and its share of all of them.
};

struct CompileSummary {
  std::size_t count = 0;
  Duration time{};
  std::size_t recompiles = 0;  ///< These two are part of the above.
  Duration recompile_time{};
  std::optional<Site> recompile_site;  ///< The line whose call recompiled longest.
};

/// Of a rank whose GPU was traced for only a part of the run.
struct WindowSummary {
  std::size_t count = 0;
  std::size_t steps = 0;  ///< That lie wholly inside one.
};

struct GpuSummary {
  int index = 0;
  std::optional<std::string> name;
  /// Nothing if none of its work has a time.
  std::optional<GpuLedger> ledger;
  std::optional<GpuLedger>
      steady;  ///< Without warm-up; from windows, an estimate for the whole run.
  GpuSensors sensors;
};

/// All that is kept of a rank once its events are freed. Its size does not grow with the run's.
struct RankSummary {
  int rank = 0;
  std::optional<int> world_size;
  std::optional<std::string> host;
  std::string file;
  std::optional<Duration> clock_shift;
  Setup setup;
  bool has_cpu_time = false;
  bool is_pytorch = false;  ///< Then fixes can name its functions.

  EnumMap<GpuOpKind, std::size_t> counts;
  std::size_t untimed = 0;
  std::size_t launches_without_work = 0;

  StepSummary steps;
  /// Over the steps or, without any, over all that the training thread did.
  std::optional<HostLedger> host_time;
  std::optional<HostLedger> steady_time;
  std::vector<GpuSummary> gpus;
  Stalls stalls;
  HotLines hot_lines;
  CompileSummary compile;
  std::optional<WindowSummary> windows;
  std::optional<Usage> usage;
  ProcessUsage process;
};

RankSummary summarise(const AnalysedRank& analysed);

}  // namespace stoker::analysis
