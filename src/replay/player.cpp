#include "replay/player.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "replay/pipeline.h"

namespace stoker::replay {
namespace {

// Workers deliver in bursts, so this many rounds of them are timed to see their pace.
constexpr double kRoundsTimed = 8;
// But with no more actions than take about a tenth of a second.
constexpr double kMostActionsPlayed = 4e6;

struct Meeting {
  std::uint32_t arrived = 0;
  bool open = false;
  Moment latest;
};

struct Stage {
  Trail trail;
  const std::vector<std::uint32_t>* expected;
  std::vector<Meeting> meetings;
};

int workers_of(const LoaderModel& loader, const LoaderSetting& setting) {
  // Workers of unknown number are played as one, which more of them make faster.
  if (!loader.workers) return loader.has_workers ? 1 : 0;
  return setting.workers.value_or(*loader.workers);
}

class Actor {
 public:
  Actor(const Script& script, const Setting& setting, std::size_t rank, Stage& stage, bool learns)
      : script_(&script),
        setting_(&setting),
        rank_(rank),
        stage_(&stage),
        learns_(learns),
        streams_(script.streams) {
    for (const LoaderModel& loader : script.loaders)
      pipelines_.emplace_back(workers_of(loader, setting.loader), loader.prefetch);
  }

  void begin_lap() {
    next_ = 0;
    learned.clear();
    host_ = after(host_, script_->late * setting_->late, Activity::kUnexplained);
  }
  /// Goes on until it has to wait for other ranks. Whether it got any further.
  bool go_on() {
    const std::size_t from = next_;
    while (!done() &&
           std::visit([this](const auto& action) { return act(action); }, script_->actions[next_]))
      ++next_;
    return next_ != from;
  }
  [[nodiscard]] bool done() const { return next_ == script_->actions.size(); }
  void stop_waiting() { stage_->meetings[waits_at_.value()].open = true; }
  [[nodiscard]] Moment end() const {
    Moment last = host_;
    for (const Stream& stream : streams_) last = later(last, stream.free);
    return last;
  }

  Played::OfRank sums;
  std::vector<Nanos> learned;  // For each fetch.

 private:
  struct Stream {
    Moment free;
    std::vector<Moment> ends;
  };

  Moment after(Moment from, Nanos length, Activity activity) {
    return stage_->trail.after(from, length, activity, rank_);
  }
  void work(Nanos length, Activity activity) {
    host_ = after(host_, length, activity);
    sums.busy += length;
  }
  [[nodiscard]] Moment end_of(Queued task) const {
    const std::vector<Moment>& ends = streams_[task.stream].ends;
    return task.back < ends.size() ? ends[ends.size() - 1 - task.back] : Moment{};
  }

  /// Nothing until all have come.
  std::optional<Moment> meet(std::int32_t index, Moment arrival) {
    if (index == kAlone) return arrival;
    Meeting& meeting = stage_->meetings[index];
    if (std::exchange(waits_at_, index) != index) {
      meeting.latest = later(meeting.latest, arrival);
      meeting.open = meeting.open || ++meeting.arrived == (*stage_->expected)[index];
    }
    if (!meeting.open) return std::nullopt;
    waits_at_.reset();
    return meeting.latest;
  }

  bool act(const Work& action) {
    const bool own = action.activity == Activity::kOwnCode && action.phase == PhaseKind::kOther;
    work(action.length * setting_->host[action.activity] * (own ? setting_->own_code : 1),
         action.activity);
    return true;
  }

  bool act(const Launch& action) {
    Stream& stream = streams_[action.stream];
    const Task& task = script_->tasks[action.task];
    host_ =
        later(host_, end_of({action.stream, static_cast<std::uint32_t>(script_->queue_depth - 1)}));
    const Pace pace = setting_->tasks[action.task];
    const bool queued = stream.free.at + script_->gap >= host_.at + script_->start_latency;
    Moment start =
        queued ? after(stream.free, script_->gap * std::min(pace.whole, 1.0), task.activity())
               : after(host_, script_->start_latency, Activity::kLaunch);
    const Nanos length = pace.of(action.length);
    // An overlap with the work before, or staging a copy, is part of the task. Other delays are
    // not.
    const bool own_delay = action.delay < 0 || task.pageable;
    start = own_delay ? after(start, action.delay * pace.whole * pace.work, task.activity())
                      : after(start, action.delay, Activity::kUnexplained);
    const std::optional<Moment> met = meet(action.meeting, start);
    if (!met) return false;
    stream.free = later(stream.free, after(*met, length, task.activity()));
    stream.ends.push_back(stream.free);
    return true;
  }

  bool act(const StreamWait& action) {
    streams_[action.stream].free = later(streams_[action.stream].free, end_of(action.task));
    return true;
  }

  bool act(const HostWait& action) {
    if (setting_->lifted[action.hold]) return true;
    if (action.task) {
      const Moment end = end_of(*action.task);
      host_ = later(host_, {end.at - action.early, end.cause});
    }
    const Activity activity = kHoldActivities[action.hold];
    work(action.cost * setting_->host[activity], activity);
    return true;
  }

  bool act(const Meet& action) {
    const std::optional<Moment> met = meet(action.meeting, host_);
    if (met)
      host_ = after(*met, action.length * setting_->host[Activity::kCommunication],
                    Activity::kCommunication);
    return met.has_value();
  }

  bool act(const NewPass& action) {
    if (!setting_->loader.new_passes) return true;
    work(action.length, Activity::kData);
    pipelines_[action.loader].begin_pass(host_);
    return true;
  }

  Nanos making_of(const Fetch& fetch, const Pipeline& pipeline) {
    const LoaderModel& loader = script_->loaders[fetch.loader];
    const LoaderSetting& setting = setting_->loader;
    if (!learns_)
      return std::max(setting.even_making.value_or(fetch.making), setting.least_making) *
             setting.making;
    if (!loader.has_workers) return learned.emplace_back(fetch.making);
    const Nanos had = host_.at - pipeline.next_begun().at;
    if (loader.restarts && pipeline.in_first_round()) return learned.emplace_back(loader.making);
    return learned.emplace_back(fetch.waited ? had + fetch.measured - fetch.handover
                                             : std::min(had, loader.making));
  }

  bool act(const Fetch& action) {
    const Nanos before = host_.at;
    Pipeline& pipeline = pipelines_[action.loader];
    const LoaderModel& loader = script_->loaders[action.loader];
    const Nanos making = making_of(action, pipeline);
    if (pipeline.has_workers()) {
      const Moment made = after(pipeline.next_begun(), making, Activity::kData);
      host_ = later(host_, made);
      pipeline.deliver(made, host_);
      // Sending a batch costs its worker about what receiving it costs the loop.
      const Nanos sending = loader.has_workers ? 0 : setting_->loader.new_handover;
      work((action.handover + sending) * setting_->loader.handover, Activity::kData);
      sums.worker_cpu += loader.cpu.value_or(0) * setting_->loader.cpu + sending;
    } else {
      work(making + setting_->loader.pinning, Activity::kData);
    }
    sums.fetching += host_.at - before;
    return true;
  }

  const Script* script_;
  const Setting* setting_;
  std::size_t rank_;
  Stage* stage_;
  bool learns_;
  std::size_t next_ = 0;
  std::optional<std::int32_t> waits_at_;
  Moment host_;
  std::vector<Stream> streams_;
  std::vector<Pipeline> pipelines_;
};

class Performance {
 public:
  Performance(const Scene& scene, const Scenario& scenario, bool with_path, bool learns)
      : stage{Trail{with_path}, &scene.meetings, {}} {
    for (std::size_t rank = 0; rank < scene.ranks.size(); ++rank)
      actors.emplace_back(scene.ranks[rank], scenario.ranks[rank], rank, stage, learns);
  }

  /// Returns when the last of their work ends.
  Moment play_laps(int laps) {
    for (Actor& actor : actors) actor.sums = {};
    for (int lap = 0; lap < laps; ++lap) play_lap();
    Moment end;
    for (const Actor& actor : actors) end = later(end, actor.end());
    return end;
  }

  Stage stage;
  std::vector<Actor> actors;

 private:
  void play_lap() {
    stage.meetings.assign(stage.expected->size(), {});
    for (Actor& actor : actors) actor.begin_lap();
    while (true) {
      bool moved = false;
      for (Actor& actor : actors) moved = actor.go_on() || moved;
      const auto waiting = std::ranges::find_if_not(actors, &Actor::done);
      if (waiting == actors.end()) return;
      // Ranks can queue the collectives of two groups in different orders.
      if (!moved) waiting->stop_waiting();
    }
  }
};

int laps_for(const Scene& scene, const Scenario& scenario) {
  double laps = 1;
  double actions = 1;
  for (std::size_t rank = 0; rank < scene.ranks.size(); ++rank) {
    const Script& script = scene.ranks[rank];
    actions += static_cast<double>(script.actions.size());
    for (const LoaderModel& loader : script.loaders) {
      const int workers = workers_of(loader, scenario.ranks[rank].loader);
      laps = std::max(laps, std::ceil(kRoundsTimed * workers / script.step_count()));
    }
  }
  return static_cast<int>(std::min(laps, std::ceil(kMostActionsPlayed / actions)));
}

}  // namespace

Played play(const Scene& scene, const Scenario& scenario, bool with_path) {
  Performance performance{scene, scenario, with_path, false};
  const int laps = laps_for(scene, scenario);
  const Moment begin = performance.play_laps(laps);
  const Moment end = performance.play_laps(laps);
  const double steps = laps * scene.ranks.front().step_count();
  Played played{.step = (end.at - begin.at) / steps,
                .path = performance.stage.trail.path(end, begin.at, scene.ranks.size(), steps)};
  for (const Actor& actor : performance.actors)
    played.ranks.push_back(
        {actor.sums.busy / steps, actor.sums.fetching / steps, actor.sums.worker_cpu / steps});
  return played;
}

void learn_making(Scene& scene) {
  const auto has_workers = [](const Script& script) {
    return std::ranges::any_of(script.loaders, &LoaderModel::has_workers);
  };
  if (std::ranges::none_of(scene.ranks, has_workers)) return;
  const Scenario unchanged{scene};
  Performance performance{scene, unchanged, false, true};
  performance.play_laps(2);
  for (std::size_t rank = 0; rank < scene.ranks.size(); ++rank) {
    auto making = performance.actors[rank].learned.begin();
    for (Action& action : scene.ranks[rank].actions) {
      if (auto* const fetch = std::get_if<Fetch>(&action)) fetch->making = *making++;
    }
  }
}

}  // namespace stoker::replay
