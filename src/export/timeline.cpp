#include "export/timeline.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/utf8.h"

namespace stoker::exports {
namespace {

// An event that fits none of this many lanes is put in the last, and is drawn cut.
constexpr std::size_t kMostLanes = 64;

struct Lane {
  std::vector<const Event*> events;
  std::vector<Instant> open;  // The ends of the events that are open, innermost last.

  bool fits(const Event& event) {
    while (!open.empty() && open.back() <= event.time.begin) open.pop_back();
    // GPU work has no parts, so a kernel inside another's time is not its child.
    return open.empty() || (event.detail == nullptr && event.time.end <= open.back());
  }
};

std::vector<Lane> lanes_of(const Track& track) {
  std::vector<Lane> lanes;
  for (const Event& event : track.events) {
    if (!event.timed) continue;
    auto lane = std::ranges::find_if(lanes, [&](Lane& candidate) { return candidate.fits(event); });
    if (lane == lanes.end())
      lane = lanes.size() < kMostLanes ? lanes.emplace(lanes.end()) : lanes.end() - 1;
    lane->events.push_back(&event);
    lane->open.push_back(event.time.end);
  }
  return lanes;
}

}  // namespace

std::uint64_t TimelineExporter::flow_of(Id rank, const Event& event) const {
  const bool linked =
      event.kind != "sync" && std::ranges::binary_search(launched_, event.correlation);
  return linked ? (rank << 32U) | event.correlation : 0;
}

void TimelineExporter::add(const analysis::AnalysedRank& analysed) {
  const Rank& rank = analysed.rank();
  launched_.clear();
  for (std::size_t thread = 0; thread < rank.threads.size(); ++thread) {
    for (const analysis::Launch& launch : analysed.launches(thread))
      launched_.push_back(launch.op->correlation);
  }
  std::ranges::sort(launched_);

  const Id id = ++last_id_;
  begin_rank(id, fmt::format("rank {}", rank.rank));
  timeline::for_each_track(analysed, [&](const Track& track) {
    for (const Lane& lane : lanes_of(track)) write_lane(id, ++last_id_, track.name, lane.events);
  });
  for (const Counter& counter : rank.counters) {
    std::vector<Counter::Point> points;
    for (const Counter::Point& point : counter.points) {
      if (analysed.window().contains(point.at))
        points.push_back({point.at + rank.clock_offset, point.value});
    }
    const std::string device = counter.gpu ? fmt::format("GPU {}", *counter.gpu) : "host";
    write_counter(id, ++last_id_,
                  valid_utf8(fmt::format("{}: {} ({})", device, counter.name, counter.unit)),
                  points);
  }
}

}  // namespace stoker::exports
