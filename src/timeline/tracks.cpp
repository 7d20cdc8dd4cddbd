#include "timeline/tracks.h"

#include <fmt/format.h>

#include <deque>
#include <map>

namespace stoker::timeline {
namespace {

constexpr EnumMap<GpuOpKind, std::string_view> kOpKinds{{"kernel", "copy", "memset"}};

struct List {
  std::vector<Slice> Thread::* slices;
  std::string_view kind;
};

constexpr std::array kLists{List{&Thread::annotations, "range"}, List{&Thread::frames, "python"},
                            List{&Thread::operators, "operator"}, List{&Thread::calls, "call"},
                            List{&Thread::os_calls, "os_call"}};

class Walk {
 public:
  Walk(const analysis::AnalysedRank& analysed, const std::function<void(const Track&)>& take)
      : analysed_(&analysed), rank_(&analysed.rank()), take_(&take) {}

  void loop() {
    std::deque<std::string> names;
    Track steps{.name = "steps"};
    for (const analysis::Step& step : analysed_->steps().all) {
      steps.events.push_back(
          {"step", names.emplace_back(fmt::format("step {}", step.number)), step.time});
    }
    give(steps);
    if (!rank_->training_thread) return;
    Track phases{.name = "phases", .thread = &rank_->threads[*rank_->training_thread]};
    analysed_->host().visit(analysed_->window(),
                            [&](Interval part, PhaseKind kind, std::optional<std::uint32_t>) {
                              if (kind != PhaseKind::kOther)
                                phases.events.push_back({"phase", kPhaseNames[kind], part});
                            });
    give(phases);
  }

  void thread(const Thread& thread) {
    for (const List& list : kLists) {
      Track track{.name = fmt::format("thread {}: {}", thread.tid, list.kind), .thread = &thread};
      for (const Slice& slice : thread.*list.slices) {
        if (!analysed_->wants(slice)) continue;
        track.events.push_back(
            {.kind = list.kind,
             .name = rank_->names[slice.name],
             .time = slice.time,
             .correlation = list.slices == &Thread::calls ? slice.detail : 0,
             .inputs = rank_->names[list.slices == &Thread::operators ? slice.detail : 0]});
      }
      give(track);
    }
  }

  void gpu(const analysis::GpuTimeline& timeline) {
    const Gpu& gpu = *timeline.gpu;
    std::map<int, Track> streams;
    for (const auto* ops : {&gpu.ops, &gpu.untimed}) {
      for (const GpuOp& op : *ops) {
        if (!analysed_->wants(op)) continue;
        streams[op.stream].events.push_back({kOpKinds[op.kind], rank_->names[op.name], op.time,
                                             ops == &gpu.ops, op.correlation,
                                             &rank_->details[op.detail], &op});
      }
    }
    for (auto& [stream, track] : streams) {
      track.name = fmt::format("GPU {}: stream {}", gpu.index, stream);
      track.gpu = gpu.index;
      track.stream = stream;
      give(track);
    }

    Track idle{.name = fmt::format("GPU {}: idle", gpu.index), .gpu = gpu.index};
    timeline.idle.visit(
        analysed_->work_of(timeline, analysed_->window()),
        [&](Interval part, std::optional<analysis::IdleCause> cause) {
          if (cause) idle.events.push_back({"idle", analysis::kIdleCauseNames[*cause], part});
        });
    give(idle);
  }

  void syncs() {
    Track track{.name = "synchronisation"};
    for (const Sync& sync : rank_->syncs) {
      if (analysed_->window().contains(sync.time.begin))
        track.events.push_back(
            {"sync", rank_->names[sync.name], sync.time, true, sync.correlation});
    }
    give(track);
  }

 private:
  void give(Track& track) {
    for (Event& event : track.events)
      event.time = {event.time.begin + rank_->clock_offset, event.time.end + rank_->clock_offset};
    if (!track.events.empty()) (*take_)(track);
  }

  const analysis::AnalysedRank* analysed_;
  const Rank* rank_;
  const std::function<void(const Track&)>* take_;
};

}  // namespace

void for_each_track(const analysis::AnalysedRank& analysed,
                    const std::function<void(const Track&)>& take) {
  Walk walk{analysed, take};
  walk.loop();
  for (const Thread& thread : analysed.rank().threads) walk.thread(thread);
  for (const analysis::GpuTimeline& timeline : analysed.gpus()) walk.gpu(timeline);
  walk.syncs();
}

std::optional<std::string> spell_dimensions(const std::array<std::uint32_t, 3>& sizes) {
  if (sizes[0] == 0) return std::nullopt;
  return fmt::format("{},{},{}", sizes[0], sizes[1], sizes[2]);
}

}  // namespace stoker::timeline
