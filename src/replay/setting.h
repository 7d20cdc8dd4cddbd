#pragma once

#include <optional>
#include <vector>

#include "replay/script.h"

namespace stoker::replay {

/// Factors on a task's length.
struct Pace {
  /// No kernel ends sooner than this, however little it has to do.
  static constexpr Nanos kShortestKernel = 2500;

  double whole = 1;
  double work = 1;  ///< On what lies beyond that.

  [[nodiscard]] Nanos of(Nanos length) const {
    const Nanos least = std::min(length, kShortestKernel);
    return whole * (least + (length - least) * work);
  }
};

struct LoaderSetting {
  std::optional<int> workers;  ///< Nothing to keep them.
  double making = 1;           ///< A factor on a batch's time,
  double cpu = 1;              ///< on its CPU time,
  double handover = 1;         ///< and on receiving it.
  Nanos least_making = 0;
  std::optional<Nanos> even_making;
  Nanos new_handover = 0;  ///< Where there were no workers.
  Nanos pinning = 0;       ///< Where there are none.
  bool new_passes = true;
  bool uncrowded = false;  ///< `making` has been cleared of waiting for a core.
};

/// How one rank's script is played. As constructed, it changes nothing.
struct Setting {
  explicit Setting(const Script& script)
      : tasks(script.tasks.size()), cores(script.cores), threads(script.summary.setup.threads) {
    host.values.fill(1);
  }

  EnumMap<Activity, double> host;  ///< Factors on the host's time, and on `Script::outside`.
  double own_code = 1;             ///< A further one, outside the model's phases.
  double late = 1;
  EnumMap<Hold, bool> lifted;
  std::vector<Pace> tasks;
  LoaderSetting loader;
  std::optional<double> cores;
  std::optional<int> threads;
  std::optional<devices::GpuPeaks> peaks;  ///< Of another GPU.
  double copies = 1;                       ///< How many times as many ranks do this.
  Times added;                             ///< To each step.
  Nanos once = 0;                          ///< To the whole run.
};

struct Scenario {
  explicit Scenario(const Scene& scene) : ranks(scene.ranks.begin(), scene.ranks.end()) {}

  std::vector<Setting> ranks;
  double samples = 1;  ///< How many times as many a step holds.
};

}  // namespace stoker::replay
