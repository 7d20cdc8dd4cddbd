#include "timeline/flames.h"

#include <fmt/format.h>

#include <map>

#include "base/text.h"

namespace stoker::timeline {
namespace {

constexpr double kThinnestShare = 0.001;

class FlameBuilder {
 public:
  FlameBuilder(const Rank& rank, IntervalSet time) : rank_(&rank), time_(std::move(time)) {}

  void add_samples(std::string title, const std::vector<StackSample>& samples) {
    const std::vector<Frame>& frames = rank_->frames;
    std::vector<Duration> times(frames.size());
    for (const StackSample& sample : samples) {
      if (sample.frame != 0 && time_.contains(sample.at)) times[sample.frame] += sample.weight;
    }
    if (times.empty()) return;
    for (std::size_t id = times.size() - 1; id > 0; --id) times[frames[id].caller] += times[id];
    std::vector<std::size_t> node_of(frames.size(), add_root(std::move(title), times[0]));
    for (std::size_t id = 1; id < frames.size(); ++id) {
      const Frame& frame = frames[id];
      const std::string_view file = rank_->names[frame.file];
      node_of[id] = node_of[frame.caller];
      if (times[id] == Duration{} || contains(file, "/stoker_hooks/")) continue;
      const std::string place =
          fmt::format("{}({}): {}", file, frame.line, rank_->names[frame.function]);
      node_of[id] =
          add(node_of[id], {.name = fmt::format("{} ({}:{})", rank_->names[frame.function],
                                                file.substr(file.rfind('/') + 1), frame.line),
                            .file = std::string{file},
                            .time = times[id],
                            .is_users = user_site_of_frame(place).has_value()});
    }
  }

  void add_functions(std::string title, const std::vector<Slice>& functions) {
    const std::size_t root = add_root(std::move(title), {});
    std::vector<std::pair<Instant, std::size_t>> open;
    for (const Slice& function : functions) {
      const Duration time = time_.total_within(function.time);
      if (time == Duration{}) continue;
      while (!open.empty() && open.back().first < function.time.end) open.pop_back();
      if (open.empty()) nodes_[root].time += time;
      // A built-in's name ends in its object's address.
      const std::string_view name = before(rank_->names[function.name], " at 0x");
      open.emplace_back(function.time.end, add(open.empty() ? root : open.back().second,
                                               {.name = std::string{name},
                                                .time = time,
                                                .is_users = user_site_of_frame(name).has_value()}));
    }
  }

  std::vector<FlameNode> finish() && {
    std::vector<FlameNode> kept;
    std::map<std::size_t, std::size_t> moved;
    Duration thinnest{};
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      FlameNode& node = nodes_[i];
      if (node.parent == i) thinnest = scaled(node.time, kThinnestShare);
      if (node.time <= thinnest || (node.parent != i && !moved.contains(node.parent))) continue;
      moved[i] = kept.size();
      node.parent = moved[node.parent];
      kept.push_back(std::move(node));
    }
    return kept;
  }

 private:
  std::size_t add_root(std::string title, Duration time) {
    nodes_.push_back({.parent = nodes_.size(), .name = std::move(title), .time = time});
    return nodes_.size() - 1;
  }

  std::size_t add(std::size_t parent, FlameNode node) {
    const auto [entry, added] = children_.try_emplace({parent, node.name}, nodes_.size());
    node.parent = parent;
    if (added) {
      nodes_.push_back(std::move(node));
    } else {
      nodes_[entry->second].time += node.time;
    }
    return entry->second;
  }

  const Rank* rank_;
  IntervalSet time_;
  std::vector<FlameNode> nodes_;
  std::map<std::pair<std::size_t, std::string>, std::size_t> children_;
};

}  // namespace

std::string workers_title(const Rank& rank, std::uint32_t loader) {
  const auto own = rank.loaders.find(loader);
  if (own == rank.loaders.end()) return "Workers";
  const auto site = rank.sites.find(own->second.site);
  return fmt::format("Workers of {}{}", own->second.dataset.value_or("a loader"),
                     site == rank.sites.end() ? "" : fmt::format(", line {}", site->second.line));
}

std::vector<FlameNode> flames_of(const analysis::AnalysedRank& analysed) {
  const Rank& rank = analysed.rank();
  IntervalSet time = analysed.steps().steady_time();
  if (time.empty()) time.append(analysed.window());
  FlameBuilder builder{rank, std::move(time)};
  if (rank.training_thread) {
    const Thread& thread = rank.threads[*rank.training_thread];
    builder.add_samples("Training thread", thread.samples);
    builder.add_functions("Training thread", thread.frames);
  }
  for (const auto& [loader, samples] : rank.worker_samples)
    builder.add_samples(workers_title(rank, loader), samples);
  return std::move(builder).finish();
}

}  // namespace stoker::timeline
