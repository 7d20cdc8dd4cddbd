#include "replay/scenes.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "replay/step_time.h"
#include "replay/tasks.h"

namespace stoker::replay {
namespace {

// Collectives that were matched wrongly show as a replay this much further off than one without.
constexpr double kWorseByMatching = 0.1;

std::set<std::size_t> common_steps(const std::vector<Script>& ranks) {
  std::map<std::size_t, std::size_t> counts;
  for (const Script& script : ranks) {
    for (const ScriptStep& step : script.steps) ++counts[step.number];
  }
  std::set<std::size_t> common;
  for (const auto& [number, count] : counts) {
    if (count == ranks.size()) common.insert(number);
  }
  return common;
}

void keep_steps(Script& script, const std::set<std::size_t>& wanted) {
  std::vector<Action> actions;
  std::vector<ScriptStep> steps;
  for (std::size_t i = 0; i < script.steps.size(); ++i) {
    const ScriptStep& step = script.steps[i];
    if (!wanted.contains(step.number)) continue;
    steps.emplace_back(step).first_action = actions.size();
    const std::span<const Action> own = script.actions_of(i);
    actions.insert(actions.end(), own.begin(), own.end());
  }
  script.actions = std::move(actions);
  script.steps = std::move(steps);
}

struct Attendance {
  Nanos* length;
  std::int32_t* meeting;
};
/// By kind and group, and then by rank.
using Attendances = std::map<std::pair<std::string_view, std::string_view>,
                             std::map<std::size_t, std::vector<Attendance>>>;

Attendances collectives_of(Scene& scene) {
  Attendances all;
  for (std::size_t rank = 0; rank < scene.ranks.size(); ++rank) {
    Script& script = scene.ranks[rank];
    for (Action& action : script.actions) {
      if (auto* const meet = std::get_if<Meet>(&action))
        all[{"host", ""}][rank].push_back({&meet->length, &meet->meeting});
      auto* const launch = std::get_if<Launch>(&action);
      const Task* const task = launch == nullptr ? nullptr : &script.tasks[launch->task];
      // A send is not matched by its place in line.
      if (task != nullptr && task->kind == TaskKind::kCollective &&
          task->collective != "send_recv" && script.summary.gpus.size() == 1)
        all[{task->collective, task->group}][rank].push_back({&launch->length, &launch->meeting});
    }
  }
  return all;
}

// A collective lasts until the last rank has come. So the shortest is the transfer, and what the
// others take beyond it is waiting. This needs no common clock.
void arrange_meetings(Scene& scene) {
  for (auto& [series, members] : collectives_of(scene)) {
    const std::size_t count = members.begin()->second.size();
    if (members.size() < 2 ||
        std::ranges::any_of(members, [&](const auto& m) { return m.second.size() != count; }))
      continue;
    for (std::size_t i = 0; i < count; ++i) {
      Nanos transfer = HUGE_VAL;
      for (const auto& member : members) transfer = std::min(transfer, *member.second[i].length);
      for (auto& [rank, calls] : members) {
        scene.ranks[rank].waited +=
            (std::exchange(*calls[i].length, transfer) - transfer) / scene.ranks[rank].step_count();
        *calls[i].meeting = static_cast<std::int32_t>(scene.meetings.size());
      }
      scene.meetings.push_back(static_cast<std::uint32_t>(members.size()));
    }
  }
}

// Ranks that meet end their steps together, so one whose steps are shorter began them later.
void find_late_starts(Scene& scene) {
  const auto length_of = [](const Script& script) {
    Nanos sum = 0;
    for (const ScriptStep& step : script.steps) sum += step.length;
    return sum;
  };
  Nanos longest = 0;
  for (const Script& script : scene.ranks) longest = std::max(longest, length_of(script));
  for (Script& script : scene.ranks)
    script.late = script.summary.steps.timed_on_gpu ? 0 : longest - length_of(script);
}

/// Makes it ready to play, and returns how far off it is with no change.
double settle(Scene& scene) {
  Nanos measured = 0;
  for (Script& script : scene.ranks) {
    tally_tasks(script);
    measured = std::max(measured, script.measured);
  }
  learn_making(scene);
  const Scenario scenario{scene};
  const Played played = play(scene, scenario);
  for (std::size_t rank = 0; rank < scene.ranks.size(); ++rank) {
    const Nanos bound = bound_by_cores(scene.ranks[rank], scenario.ranks[rank], played.ranks[rank]);
    if (bound > played.step) scene.ranks[rank].contention = played.step / bound;
  }
  return std::abs(ratio(time_step(scene, scenario, played).steady, measured) - 1);
}

void add_scenes(std::vector<Script> ranks, std::vector<Scene>& scenes) {
  const std::set<std::size_t> common = common_steps(ranks);
  Scene joined;
  if (ranks.size() > 1 && !common.empty() && ranks.front().has_steps()) {
    joined.ranks = ranks;
    for (Script& script : joined.ranks) keep_steps(script, common);
    arrange_meetings(joined);
    find_late_starts(joined);
  }
  const double error = joined.meetings.empty() ? HUGE_VAL : settle(joined);
  std::vector<Scene> apart;
  double error_apart = 0;
  for (std::size_t rank = 0; rank < ranks.size() && error > kWorseByMatching; ++rank) {
    apart.emplace_back().ranks.push_back(std::move(ranks[rank]));
    error_apart = std::max(error_apart, settle(apart.back()));
  }
  if (error <= error_apart + kWorseByMatching) return scenes.push_back(std::move(joined));
  std::ranges::move(apart, std::back_inserter(scenes));
}

}  // namespace

std::vector<Scene> make_scenes(std::vector<Script> scripts) {
  std::vector<std::vector<Script>> windows;
  std::map<int, std::size_t> seen;
  for (Script& script : scripts) {
    const std::size_t window = seen[script.summary.rank]++;
    windows.resize(std::max(windows.size(), window + 1));
    windows[window].push_back(std::move(script));
  }
  std::vector<Scene> scenes;
  for (std::vector<Script>& ranks : windows) add_scenes(std::move(ranks), scenes);
  return scenes;
}

}  // namespace stoker::replay
