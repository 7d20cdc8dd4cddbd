#include "replay/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/text.h"
#include "import/import.h"
#include "replay/scenes.h"
#include "replay/script_writer.h"

namespace stoker::replay {
namespace {

// One host's GPUs, and a few stragglers. A script takes about 2 MB.
constexpr std::size_t kLowestKept = 8;
constexpr std::size_t kLeastWaitingKept = 4;
// Below this, unexplained waiting is the jitter of any GPU.
constexpr double kNotablyUnexplained = 0.05;

// Below this many cores, other processes are the housekeeping of any host.
constexpr double kNotablyTaken = 0.5;

auto order_of(const analysis::RankSummary& rank) {
  return std::tie(rank.rank, rank.steps.began, rank.file);
}

void share_hosts(const analysis::AnalysedRun& run, Script& script) {
  const analysis::RankSummary& own = script.summary;
  const auto neighbour = [&](const analysis::RankSummary& other) {
    return other.host == own.host && other.rank != own.rank;
  };
  if (own.world_size)
    script.ranks_on_host = 1 + static_cast<double>(std::ranges::count_if(run.ranks, neighbour));
  if (script.totals()[Activity::kCommunication] > 0)
    script.ranks_seen = static_cast<double>(run.distinct_ranks());
  for (const analysis::RankSummary& other : run.ranks) {
    if (other.host == own.host && other.usage && other.usage->cores_taken >= kNotablyTaken)
      script.cores_taken = other.usage->cores_taken.value_or(0) / script.ranks_on_host;
  }
  if (own.setup.cores) script.cores = *own.setup.cores / script.ranks_on_host;
}

bool has_lone_collectives(const Script& script) {
  return std::ranges::any_of(script.actions, [&](const Action& action) {
    const auto* const launch = std::get_if<Launch>(&action);
    const auto* const meet = std::get_if<Meet>(&action);
    return (meet != nullptr && meet->meeting == kAlone) ||
           (launch != nullptr && launch->meeting == kAlone &&
            script.tasks[launch->task].kind == TaskKind::kCollective);
  });
}

std::vector<std::string> notes_on(const ReplayedRun& run, const Baseline& baseline) {
  const std::vector<const Script*> scripts = run.scripts();
  std::vector<std::string> notes;
  if (scripts.size() < run.ranks.size())
    notes.push_back(
        fmt::format("{} of the {} ranks were replayed: the lowest, and those that wait least.",
                    scripts.size(), run.ranks.size()));
  if (std::ranges::any_of(scripts,
                          [](const Script* script) { return has_lone_collectives(*script); })) {
    notes.emplace_back(
        "Collectives whose other ranks are not in the input, or could not be matched, keep their "
        "durations.");
  } else if (run.scenes.front().ranks.size() > 1 &&
             std::cmp_greater(run.ranks.front().world_size.value_or(0), run.distinct_ranks())) {
    notes.emplace_back("Waiting for ranks that are not in the input counts as transfer.");
  }
  if (std::ranges::any_of(scripts, [](const Script* script) {
        return script->late / script->step_count() > kNotablyUnexplained * script->measured;
      }))
    notes.emplace_back(
        "The ranks begin their steps apart, so the step that is replayed is the longest of "
        "theirs.");
  if (std::ranges::any_of(scripts, &Script::inferred_waits))
    notes.emplace_back(
        "The input has no records of what its waits were for, so that was inferred from the "
        "runtime calls.");
  if (const double part = ratio(baseline.path[Activity::kUnexplained], baseline.step);
      part >= kNotablyUnexplained)
    notes.push_back(fmt::format(
        "{:.0f}% of a step is waiting that the input does not explain. No change shortens it.",
        100 * part));
  return notes;
}

Baseline baseline_of(const ReplayedRun& run) {
  Baseline baseline;
  for (std::size_t i = 0; i < run.scenes.size(); ++i) {
    const Scene& scene = run.scenes[i];
    const double weight = run.weight_of(scene);
    const StepTime step = time_step(scene, Scenario{scene}, run.unchanged[i], true);
    baseline.measured += duration_of(
        weight * std::ranges::max_element(scene.ranks, {}, &Script::measured)->measured);
    baseline.replayed += duration_of(weight * step.steady);
    baseline.step += weight * step.whole;
    baseline.steps = std::max(baseline.steps, scene.ranks.front().steps.size());
    for (const Activity activity : kEvery<Activity>)
      baseline.path[activity] += weight * step.path.time[activity];
    if (scene.ranks.size() > 1 && i == 0)
      baseline.pacing_rank =
          scene.ranks[std::ranges::max_element(step.path.by_rank) - step.path.by_rank.begin()]
              .summary.rank;
  }
  baseline.notes = notes_on(run, baseline);
  return baseline;
}

}  // namespace

double ReplayedRun::weight_of(const Scene& scene) const {
  double all = 0;
  for (const Scene& one : scenes) all += one.ranks.front().run_steps();
  return scene.ranks.front().run_steps() / all;
}

std::vector<const Script*> ReplayedRun::scripts() const {
  std::vector<const Script*> all;
  for (const Scene& scene : scenes) {
    for (const Script& script : scene.ranks) all.push_back(&script);
  }
  return all;
}

const Script* ReplayedRun::script_of(const analysis::RankSummary& summary) const {
  const std::vector<const Script*> all = scripts();
  const auto own = std::ranges::find_if(
      all, [&](const Script* script) { return order_of(script->summary) == order_of(summary); });
  return own == all.end() ? nullptr : *own;
}

void RunReplayer::add(const Rank& rank, const analysis::RankObserver& also) {
  analyser_.add(rank,
                [&](const analysis::AnalysedRank& analysed, const analysis::RankSummary& summary) {
                  if (also) also(analysed, summary);
                  std::variant<Script, std::string> written = write_script(analysed, summary);
                  if (auto* const script = std::get_if<Script>(&written))
                    return keep(std::move(*script));
                  const std::scoped_lock lock{mutex_};
                  why_none_ = std::max(why_none_, std::get<std::string>(written));
                });
}

void RunReplayer::keep(Script script) {
  const Nanos communication = script.totals()[Activity::kCommunication];
  const std::scoped_lock lock{mutex_};
  kept_.push_back({std::move(script), communication});
  std::ranges::sort(kept_, {}, [](const Kept& kept) { return order_of(kept.script.summary); });
  if (kept_.size() > kLowestKept + kLeastWaitingKept)
    kept_.erase(std::max_element(
        kept_.begin() + kLowestKept, kept_.end(),
        [](const Kept& a, const Kept& b) { return a.communication <= b.communication; }));
}

ReplayedRun RunReplayer::finish(Source source) && {
  ReplayedRun run{std::move(analyser_).finish(std::move(source))};
  std::vector<Script> scripts;
  for (Kept& kept : kept_) {
    share_hosts(run, kept.script);
    scripts.push_back(std::move(kept.script));
  }
  // Such a trace has a host that seems to be the whole job.
  const bool hides_device = std::ranges::any_of(run.source.warnings, [](const Warning& warning) {
    return is_one_of(warning.id, {"counter-mode", "unsupported-device"});
  });
  if (hides_device || (run.source.format != Format::kStoker && !run.source.complete &&
                       std::ranges::none_of(scripts, &Script::on_gpu))) {
    scripts.clear();
    why_none_ = "the accelerator's work is not in this input";
  }
  run.scenes = make_scenes(std::move(scripts));
  for (const Scene& scene : run.scenes) run.unchanged.push_back(play(scene, Scenario{scene}));
  if (!run.scenes.empty()) run.baseline = baseline_of(run);
  if (run.scenes.empty())
    run.why_no_replay = why_none_.empty() ? "no training was seen" : why_none_;
  return run;
}

ReplayedRun read_run(const std::vector<std::filesystem::path>& paths, analysis::Request request,
                     const analysis::RankObserver& also) {
  RunReplayer replayer{std::move(request)};
  Source source = import::read(paths, [&](const Rank& rank) { replayer.add(rank, also); });
  return std::move(replayer).finish(std::move(source));
}

}  // namespace stoker::replay
