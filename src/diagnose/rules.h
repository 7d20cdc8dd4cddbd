#pragma once

// Each rule is a pure function with a file in rules/, a test and a section of docs/findings.md.

#include <functional>
#include <optional>
#include <span>

#include "diagnose/finding.h"
#include "replay/run.h"

namespace stoker::diagnose {

using analysis::RankSummary;
using changes::Knob;
using replay::Activity;
using replay::duration_of;
using replay::Hold;
using replay::Nanos;
using replay::ratio;
using replay::ReplayedRun;
using replay::Script;
using replay::Task;

std::optional<Finding> data_wait(const ReplayedRun& run);
std::optional<Finding> storage_bound(const ReplayedRun& run);
std::optional<Finding> worker_restart(const ReplayedRun& run);
std::optional<Finding> pageable_copy(const ReplayedRun& run);
std::optional<Finding> blocking_sync(const ReplayedRun& run);
std::optional<Finding> allocation(const ReplayedRun& run);
std::optional<Finding> launch_bound(const ReplayedRun& run);
std::optional<Finding> small_batch(const ReplayedRun& run);
std::optional<Finding> host_work(const ReplayedRun& run);
std::optional<Finding> checkpoint(const ReplayedRun& run);
std::optional<Finding> evaluation(const ReplayedRun& run);
std::optional<Finding> gc_pause(const ReplayedRun& run);
std::optional<Finding> cpu_oversubscribed(const ReplayedRun& run);
std::optional<Finding> fp32_math(const ReplayedRun& run);
std::optional<Finding> fp64_math(const ReplayedRun& run);
std::optional<Finding> fp8_candidate(const ReplayedRun& run);
std::optional<Finding> unfused_ops(const ReplayedRun& run);
std::optional<Finding> memory_bound(const ReplayedRun& run);
std::optional<Finding> low_occupancy(const ReplayedRun& run);
std::optional<Finding> exposed_communication(const ReplayedRun& run);
std::optional<Finding> straggler(const ReplayedRun& run);
std::optional<Finding> data_parallel(const ReplayedRun& run);
std::optional<Finding> throttled(const ReplayedRun& run);

/// The fix for a loop that begins a new pass over its loader in every step.
inline constexpr std::string_view kKeepTheIterator =
    "iter(loader) is called for every batch, and starts the loader anew. Keep one: batches = "
    "iter(loader) before the loop, and next(batches) in it.";

/// A smaller loss is no finding even when all are asked for.
inline constexpr double kMinLostShare = 0.005;

/// The ranks that lose enough time to one cause.
struct Affected {
  const RankSummary* worst;
  Finding finding;                 ///< With `ranks`, `lost` and `lost_share` filled in.
  const Script* script = nullptr;  ///< The worst rank's, if it was replayed.
};

/// By the time that each rank lost to a stall over its steady steps.
std::optional<Affected> affected_ranks(const ReplayedRun& run,
                                       const std::function<Duration(const RankSummary&)>& lost);

/// By the time that each replayed rank gives to the cause in a mean step.
std::optional<Affected> affected_scripts(const ReplayedRun& run,
                                         const std::function<Nanos(const Script&)>& time);

/// "Training {doing} 33% of the time.", or the GPU's idle time if that is what was measured.
Sentence verdict_of(const ReplayedRun& run, const Affected& affected, const std::string& doing);

/// "12 ms of each 30 ms step (40%, 119 steps)", or the same for a run without steps.
Sentence cost_per_step(const Affected& affected);

/// "12 ms of each 30 ms step (40%)", or "12 ms of 30 ms (40%)" without steps.
Sentence part_of_step(const Script& script, Nanos time);

/// "3 kernels a step", or "3 kernels" without steps.
Sentence each_step(const Script& script, double count, std::string_view one,
                   std::string_view many = {});

/// "The GPU is idle 12% of the time {during}"; nothing if it is not.
std::optional<Sentence> idle_for(const RankSummary& rank, analysis::IdleCause cause,
                                 const std::string& during);

/// Adds the lines of the costliest few to `where`, and returns "aten::item (3 a step), ...".
Sentence name_origins(const Script& script, std::span<const replay::Origin> origins,
                      std::vector<Site>& where);

/// Of those that pass a test: their time and count in a mean step, and the costliest one's name.
struct SomeTasks {
  Nanos time = 0;
  double count = 0;
  std::string costliest;
};

SomeTasks tasks_that(const Script& script, const std::function<bool(const Task&)>& test);

/// Whether GPU records seem to be missing, so that gaps between launches may be no gaps.
bool may_lack_records(const ReplayedRun& run);

/// The time of all ordinary kernels in a mean step.
Nanos kernel_time(const Script& script);

/// By how many times, to one significant digit, something has to become rarer to take `wanted` of
/// the time.
std::int64_t rarer_to_reach(double share_now, double wanted, double interval = 1);

void add_site(std::vector<Site>& sites, const Site& site);

}  // namespace stoker::diagnose
