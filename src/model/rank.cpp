#include "model/rank.h"

#include <algorithm>
#include <tuple>

#include "base/sort_runs.h"

namespace stoker {
namespace {

using namespace std::chrono_literals;

// Profilers write zero for a time that they lost. A real event can be at zero too, in an input that
// counts from its own start; but then the others are not all this far away.
constexpr Instant kFarFromZero = Instant{1h};
// The GPU's clock is fitted to the host's, so work can seem to begin just before its launch.
constexpr Duration kClockSlack = 1ms;

template <typename Event>
void sort_events(std::vector<Event>& events, const StringTable& names) {
  sort_runs(events, [&](const Event& a, const Event& b) {
    if (a.time != b.time) return outer_first(a.time, b.time);
    if constexpr (std::is_same_v<Event, GpuOp>) {
      return std::tuple{a.correlation, a.stream, a.kind, names[a.name]} <
             std::tuple{b.correlation, b.stream, b.kind, names[b.name]};
    } else {
      return names[a.name] < names[b.name];
    }
  });
}

/// When an event can have begun, going by where most of them did.
Interval plausible_times(const Rank& rank) {
  Interval all{kAllTime.end, kAllTime.begin};
  for_each_list(rank, [&](const auto& events) {
    for (const auto& event : events) all = all.hull(event.time);
  });
  if (all.empty() || (all.begin > Instant{} && all.length() < kMaxEventLength)) return kAllTime;

  std::vector<Instant> begins;
  for_each_list(rank, [&](const auto& events) {
    for (const auto& event : events) {
      if (event.time.begin > Instant{}) begins.push_back(event.time.begin);
    }
  });
  if (begins.empty()) begins.push_back(all.begin);
  const auto middle = begins.begin() + (std::ssize(begins) / 2);
  std::ranges::nth_element(begins, middle);
  const bool zero_is_lost = *std::ranges::min_element(begins) >= kFarFromZero;
  return {std::max(*middle - kMaxEventLength, zero_is_lost ? instant_at(1) : kAllTime.begin),
          *middle + kMaxEventLength};
}

void set_aside_untimed(Rank& rank) {
  const Interval plausible = plausible_times(rank);
  if (plausible == kAllTime) return;
  const auto untimed = [&](const auto& event) { return !plausible.contains(event.time.begin); };
  for (Gpu& gpu : rank.gpus)
    std::ranges::copy_if(gpu.ops, std::back_inserter(gpu.untimed), untimed);
  for_each_list(rank, [&](auto& events) { std::erase_if(events, untimed); });
}

void link_launches(Rank& rank) {
  struct Entry {
    std::uint32_t correlation;
    CallRef call;
  };
  std::vector<Entry> index;
  for (std::uint32_t t = 0; t < rank.threads.size(); ++t) {
    const std::vector<Slice>& calls = rank.threads[t].calls;
    const Slice* outer = nullptr;
    for (std::uint32_t i = 0; i < calls.size(); ++i) {
      // A driver call inside a runtime call is the same launch.
      const bool repeats = outer != nullptr && outer->detail == calls[i].detail &&
                           outer->time.contains(calls[i].time);
      if (repeats || calls[i].detail == 0) continue;
      outer = &calls[i];
      index.push_back({calls[i].detail, {t, i}});
    }
  }
  sort_runs(index, [&](const Entry& a, const Entry& b) {
    return a.correlation != b.correlation
               ? a.correlation < b.correlation
               : rank.call(a.call).time.begin < rank.call(b.call).time.begin;
  });

  // Ids repeat where tracing was restarted or files were joined: take the latest that can be it.
  const auto launch_of = [&](const GpuOp& op) {
    const auto same = std::ranges::equal_range(index, op.correlation, {}, &Entry::correlation);
    if (same.empty()) return CallRef{};
    const auto later = std::partition_point(same.begin() + 1, same.end(), [&](const Entry& entry) {
      return rank.call(entry.call).time.begin <= op.time.begin + kClockSlack;
    });
    return (later - 1)->call;
  };
  for (Gpu& gpu : rank.gpus) {
    for (GpuOp& op : gpu.ops) op.launch = launch_of(op);
    for (GpuOp& op : gpu.untimed) op.launch = launch_of(op);
  }
}

}  // namespace

const std::vector<Phase>& Rank::phases() const {
  static const std::vector<Phase> none;
  return training_thread ? threads[*training_thread].phases : none;
}

const DetailWindow* Rank::window_at(Instant at) const {
  const auto window = std::ranges::partition_point(
      windows, [&](const DetailWindow& w) { return w.time.end <= at; });
  return window != windows.end() && window->time.contains(at) ? &*window : nullptr;
}

const DetailWindow* Rank::window_holding(Interval time) const {
  const DetailWindow* const window = window_at(time.begin);
  return window != nullptr && window->time.contains(time) ? window : nullptr;
}

Gpu& Rank::gpu(int index) {
  const auto at = std::ranges::lower_bound(gpus, index, {}, &Gpu::index);
  return at != gpus.end() && at->index == index ? *at : *gpus.insert(at, Gpu{.index = index});
}

void sort_phases(std::vector<Phase>& phases) {
  sort_runs(phases, [](const Phase& a, const Phase& b) {
    return a.time == b.time ? a.kind < b.kind : outer_first(a.time, b.time);
  });
}

void sort_counters(std::vector<Counter>& counters) {
  for (Counter& counter : counters)
    sort_runs(counter.points, [](const auto& a, const auto& b) { return a.at < b.at; });
  std::ranges::sort(counters, {},
                    [](const Counter& c) { return std::tuple{!c.gpu, c.gpu, c.name}; });
}

void seal(Rank& rank) {
  std::ranges::sort(rank.threads, {}, [](const Thread& t) { return std::pair{t.pid, t.tid}; });
  set_aside_untimed(rank);
  for_each_list(rank, [&](auto& events) { sort_events(events, rank.names); });
  for (Thread& thread : rank.threads) sort_phases(thread.phases);
  sort_counters(rank.counters);
  std::ranges::stable_sort(rank.declared_steps, {}, &DeclaredStep::end);
  link_launches(rank);
}

}  // namespace stoker
