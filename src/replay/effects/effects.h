#pragma once

// What each change does to a rank's setting. Every assumption is given three times, for the worst,
// the likely and the best outlook, and a prediction's range comes from playing all three.

#include <cstdint>
#include <optional>
#include <string>

#include "changes/change.h"
#include "replay/setting.h"

namespace stoker::replay {

using changes::Change;
using changes::Knob;

enum class Outlook : std::uint8_t { kWorst, kLikely, kBest };

struct Effect {
  const Change& change;
  Outlook outlook;
  const Scene& scene;
  const Script& script;
  Setting& setting;
  double& samples;  ///< How many times as many a step of this rank holds.

  [[nodiscard]] double pick(double worst, double likely, double best) const {
    if (outlook == Outlook::kLikely) return likely;
    return outlook == Outlook::kWorst ? worst : best;
  }
  [[nodiscard]] bool names_rank() const {
    return std::ranges::count(change.ranks, script.summary.rank) > 0;
  }
  /// Scales the work of each task by `factor(task)`.
  template <typename Factor>
  void scale_work(const Factor& factor) const {
    for (std::size_t i = 0; i < script.tasks.size(); ++i)
      setting.tasks[i].work *= factor(script.tasks[i]);
  }
  /// The same, with the time that starting it takes.
  template <typename Factor>
  void scale_whole(const Factor& factor) const {
    for (std::size_t i = 0; i < script.tasks.size(); ++i)
      setting.tasks[i].whole *= factor(script.tasks[i]);
  }
};

/// The scene with all of `changes`, in any order. Each has to be free of obstacles.
Scenario scenario_for(const Scene& scene, const changes::Changes& changes, Outlook outlook);

// aftermath.cpp
/// Takes the stalls' wake out of the model's time. `left` is the share of them that stays.
void end_aftermath(const Effect& effect, Activity stall, double left = 0);

// loading.cpp
void set_workers(const Effect& effect);
void multiply_workers(const Effect& effect);
void keep_workers(const Effect& effect);
void keep_iterator(const Effect& effect);
void read_faster(const Effect& effect);
void index_whole_batches(const Effect& effect);
void collate_plainly(const Effect& effect);
void set_cores(const Effect& effect);

// host.cpp
void set_threads(const Effect& effect);
void defer_syncs(const Effect& effect);
void keep_allocations(const Effect& effect);
void capture_graphs(const Effect& effect);
void run_own_code_less(const Effect& effect);
void save_less(const Effect& effect);
void freeze_gc(const Effect& effect);

// batch.cpp
void set_batch(const Effect& effect);
/// Of forward's and backward's time on the CPU, the part that does not grow with the batch.
double fixed_share_of_model(const Script& script, Outlook outlook);
/// What forward and backward of one step should take on the CPU, by their operators alone.
std::optional<Nanos> expected_model_time(const Script& script, double threads);

// kernels.cpp
void pin_memory(const Effect& effect);
void set_precision(const Effect& effect);
void leave_doubles(const Effect& effect);
void halve_bytes(const Effect& effect);
void fuse(const Effect& effect);
void fill_gpu(const Effect& effect);
void raise_clock(const Effect& effect);
void swap_gpu(const Effect& effect);
void speed_up_kernels(const Effect& effect);

// ranks.cpp
void shrink_exchanges(const Effect& effect);
void deal_evenly(const Effect& effect);
void level_ranks(const Effect& effect);
void start_together(const Effect& effect);
void speed_up_rank(const Effect& effect);
void distribute(const Effect& effect);
void set_gpus(const Effect& effect);

}  // namespace stoker::replay
