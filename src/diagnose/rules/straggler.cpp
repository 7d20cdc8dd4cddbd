#include <algorithm>
#include "analysis/caveats.h"
#include "diagnose/rules.h"
#include "diagnose/wording.h"
#include "replay/rank_costs.h"

namespace stoker::diagnose {
namespace {

// A rank is late if it waits no more than this share of the way from the least wait to the usual.
constexpr double kLateShare = 0.2;
// Ranks that all wait take turns at being last. Up to this share of a step, that is ordinary
// jitter.
constexpr double kOrdinaryJitter = 0.25;
// Up to this share of a step, a rank's lag is the noise of a shared machine.
constexpr double kOrdinaryLag = 0.05;

// A fix that wins less than this share of the lag shows that the others were not held up by it.
constexpr double kMostlyOverlapped = 0.1;

Nanos usual_wait(const replay::Scene& scene) {
  std::vector<Nanos> waits;
  waits.reserve(scene.ranks.size());
  for (const Script& script : scene.ranks) waits.push_back(script.waited);
  std::ranges::sort(waits);
  // The upper quartile, so that most of the ranks can be late.
  return waits[std::min(waits.size() * 3 / 4, waits.size() - 1)];
}

/// What `script` does longer than the others. Work that is hidden, on the host or the GPU, counts
/// too.
Activity cause_of_lag(const ReplayedRun& run, const replay::Times& own,
                      const replay::Times& usual) {
  return *std::ranges::max_element(kEvery<Activity>, {}, [&](Activity activity) {
    return std::min(own[activity] - usual[activity], run.baseline.value().path[activity]);
  });
}

/// Takes over what the finding on the same cause says, if that is only about the late ranks.
bool take_over(const std::optional<Finding>& other, Finding& finding) {
  if (!other || !std::ranges::includes(finding.ranks, other->ranks)) return false;
  finding.where = other->where;
  finding.evidence.insert(finding.evidence.end(), other->evidence.begin() + 1,
                          other->evidence.end());
  finding.covers = {other->id};
  return true;
}

void advise_on_lag(const ReplayedRun& run, const Script& late, Activity cause, Finding& finding) {
  const std::string who = analysis::describe_ranks(finding.ranks);
  finding.changes = {{.knob = Knob::kLevelRanks, .ranks = finding.ranks}};
  if (cause == Activity::kData) {
    take_over(data_wait(run), finding);
    finding.fix = {
        "Deal the samples out evenly, as DistributedSampler(dataset, shuffle=True) does. If they "
        "are alike "
        "already, check the disk and the cores of {}.",
        {who}};
    finding.changes = {{Knob::kDealEvenly}};
    return;
  }
  if (cause == Activity::kOwnCode || cause == Activity::kAllocation) {
    const std::optional<Finding> other =
        cause == Activity::kOwnCode ? host_work(run) : allocation(run);
    if (take_over(other, finding) && !other.value().changes.empty()) {
      finding.fix = other.value().fix;
      finding.changes = other.value().changes;
      return;
    }
  }
  if (cause == Activity::kUnexplained) {
    finding.fix = {
        "Trace more steps: they show what keeps {} before each, or that only the profiler began "
        "late.",
        {who}};
    finding.changes = {{Knob::kStartTogether}};
  } else if (cause == Activity::kKernels || cause == Activity::kCopies ||
             cause == Activity::kModel) {
    finding.fix = {
        "Give {} as much work as the others: batches of like lengths, an even split of the model. "
        "Else "
        "check the {}.",
        {who, std::string{late.on_gpu() ? "GPU's clocks: nvidia-smi -q -d PERFORMANCE" : "cores"}}};
  } else {
    finding.fix = {
        "Look for work that only {} has, or for others on the same cores; give each rank its own, "
        "as numactl or "
        "srun --cpu-bind=cores do. Compare with: stoker analyze --ranks {}",
        {who, std::to_string(late.summary.rank)}};
  }
  if (cause == Activity::kLaunch) take_over(launch_bound(run), finding);
}

Finding about_jitter(const Script& script, Finding finding) {
  finding.title = "The ranks take turns at being last, and the others wait";
  finding.evidence = {Sentence{"Even the rank that waits least waits "} +=
                      part_of_step(script, script.waited)};
  finding.fix = {
      "Make steps equally long: batch samples of like length together, and call gc.collect() at "
      "the same steps "
      "on all ranks, after gc.disable()."};
  finding.unpredicted = {
      "There is no prediction: the input does not show how even the steps could be made."};
  finding.ordinary = finding.lost_share < kOrdinaryJitter;
  return finding;
}

}  // namespace

std::optional<Finding> straggler(const ReplayedRun& run) {
  if (run.scenes.empty() || run.scenes.front().meetings.empty()) return std::nullopt;
  const replay::Scene& scene = run.scenes.front();
  const Script& late = *std::ranges::min_element(scene.ranks, {}, &Script::waited);
  const Nanos lag = usual_wait(scene) - late.waited;
  const bool steady_lag = lag > late.waited;
  const Nanos step = replay::nanos(run.baseline.value().measured);
  const Nanos lost = steady_lag ? lag : late.waited;
  if (ratio(lost, step) < kMinLostShare) return std::nullopt;

  Finding finding{.id = "straggler",
                  .lost = duration_of(lost * late.run_steps()),
                  .lost_share = std::min(1.0, ratio(lost, step))};
  for (const Script& script : scene.ranks) {
    if (!steady_lag || script.waited <= late.waited + kLateShare * lag)
      finding.ranks.push_back(script.summary.rank);
  }
  // Pauses have findings of their own, whichever rank they stop.
  const replay::Times& path = run.baseline.value().path;
  if (path[Activity::kCheckpoint] + path[Activity::kGc] + path[Activity::kRestart] +
          path[Activity::kEvaluation] >
      lost / 2)
    return std::nullopt;
  if (!steady_lag) return about_jitter(late, finding);

  const replay::Times own = replay::own_costs(late);
  const replay::Times usual = replay::usual_costs(scene, finding.ranks);
  const Activity cause = cause_of_lag(run, own, usual);
  const std::string who = analysis::describe_ranks(finding.ranks);
  finding.title = "The other ranks wait for " + who;
  finding.verdict = {"The other ranks wait for {} {} of the time.",
                     {who, Share{finding.lost_share}}};
  finding.evidence = {{"They wait {} longer in the collectives of each {} step",
                       {duration_of(lag), duration_of(step)}}};
  finding.evidence.push_back(
      cause == Activity::kUnexplained
          ? Sentence{"Rank {} begins its step {} later than they do",
                     {std::to_string(late.summary.rank), duration_of(own[cause] - usual[cause])}}
          : Sentence{"Rank {} spends {} a step on {}, and they spend {}",
                     {std::to_string(late.summary.rank), duration_of(own[cause]),
                      std::string{kActivityWords[cause]}, duration_of(usual[cause])}});
  finding.ordinary = finding.lost_share < kOrdinaryLag;
  finding.keeps_place = finding.lost_share >= kOrdinaryJitter;
  advise_on_lag(run, late, cause, finding);
  if (1 - 1 / replay::likely_speedup(run, finding.changes) <
      kMostlyOverlapped * finding.lost_share) {
    finding.verdict.reset();
    finding.evidence.push_back(
        {"So it mostly keeps one distance behind, and they have work of their own meanwhile"});
  }
  return finding;
}

}  // namespace stoker::diagnose
