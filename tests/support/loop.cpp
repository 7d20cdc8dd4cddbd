#include "support/loop.h"

namespace stoker::testing {

Loop::Loop(Loader loader, Setup setup) {
  loader.site = kLoaderLine;
  loader.has_workers = loader.workers > 0;
  rank_.loaders[0] = std::move(loader);
  for (const int line : {kLoaderLine, kCallLine, kLoopLine})
    rank_.sites[line] = {"train.py", line, "main"};
  rank_.setup = std::move(setup);
  rank_.threads.emplace_back();
  rank_.training_thread = 0;
  rank_.shows.values.fill(true);
  rank_.has_cpu_time = rank_.covers_start = true;
  start_pass(0ms).fetch(0ms).train(100ms);
}

Loop& Loop::add(Duration length, Phase phase) {
  phase.time = {now_, now_ + length};
  if (phase.kind == PhaseKind::kCheckpoint || phase.explicit_call) phase.site = kCallLine;
  rank_.threads[0].phases.push_back(phase);
  return idle(length);
}

Loop& Loop::idle(Duration length) {
  now_ += length;
  return *this;
}

Loop& Loop::sample_next(Duration length, const std::vector<Site>& stack) {
  if (rank_.frames.empty()) rank_.frames.emplace_back();
  FrameId frame = 0;
  for (const Site& site : stack) {
    rank_.frames.push_back(
        {frame, rank_.names.intern(site.file), rank_.names.intern(site.function), site.line});
    frame = static_cast<FrameId>(rank_.frames.size() - 1);
  }
  for (Duration at{}; at < length; at += 1ms)
    rank_.threads[0].samples.push_back({now_ + at, 1ms, frame});
  return *this;
}

Loop& Loop::train(Duration length) {
  return add(length / 4, {.quantity = 8, .subject = 1, .kind = PhaseKind::kForward})
      .add(length / 2, {.site = kLoopLine, .kind = PhaseKind::kBackward})
      .add(length / 4, {.kind = PhaseKind::kOptimizer});
}

Loop& Loop::sampled(std::string name, double value, std::optional<double> at_first) {
  std::vector<Counter::Point> points;
  for (int tenth = 0; tenth <= 10; ++tenth) {
    points.push_back({instant_at(0) + ((now_ - 1ms - instant_at(0)) * tenth / 10),
                      tenth < 3 ? at_first.value_or(value) : value});
  }
  rank_.counters.push_back({std::move(name), "", std::nullopt, std::move(points), true});
  return *this;
}

replay::ReplayedRun Loop::analyse_ranks(const std::vector<Loop*>& loops) {
  replay::RunReplayer replayer{{}};
  int number = 0;
  for (Loop* const loop : loops) {
    loop->rank_.host = std::to_string(number);
    loop->rank_.rank = number++;
    seal(loop->rank_);
    replayer.add(loop->rank_);
  }
  return std::move(replayer).finish({});
}

}  // namespace stoker::testing
