#include "analysis/steps/patterns.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "analysis/gpu/kernel_names.h"
#include "analysis/steps/boundaries.h"
#include "base/statistics.h"
#include "base/text.h"

namespace stoker::analysis {
namespace {

// Twice can be chance, and so can a few times, unless a longer sequence repeats exactly.
constexpr std::size_t kFewestRepeats = 3;
constexpr std::size_t kEnoughRepeats = 5;
// Each candidate costs a pass over the events, and what comes once a step is among the rarest.
constexpr std::size_t kMostCandidates = 24;
// Turns this close in length are alike. Most have to be, and to hold most of the events.
constexpr double kLengthTolerance = 0.1;
constexpr double kAlikeShare = 0.6;
// A shorter turn wins if it has this share of the names of the best: it lacks only occasional work.
constexpr double kNameShare = 0.9;
// A model's layers repeat too. But around them come kernels of other names, which a step has
// inside.
constexpr double kLeastNamesInside = 0.9;

/// The events cut at each occurrence of one name.
struct Repeat {
  std::vector<std::size_t> starts;
  std::size_t length = 0;   // Of a typical turn,
  std::size_t typical = 0;  // which begins here
  std::set<NameId> names;   // and has these.
};

std::optional<Repeat> repeat_at(std::span<const Slice> events, NameId anchor) {
  Repeat repeat;
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (events[i].name == anchor) repeat.starts.push_back(i);
  }
  // Turns are alike if they have the same events, in any order: streams and threads interleave.
  std::map<std::pair<std::size_t, std::uint64_t>, std::vector<std::size_t>> kinds;
  for (std::size_t i = 1; i < repeat.starts.size(); ++i) {
    const std::span<const Slice> turn =
        events.subspan(repeat.starts[i - 1], repeat.starts[i] - repeat.starts[i - 1]);
    std::uint64_t fingerprint = 0;
    for (const Slice& event : turn) fingerprint += std::hash<double>{}(event.name);
    kinds[{turn.size(), fingerprint}].push_back(repeat.starts[i - 1]);
  }
  const auto& [kind, same] = *std::ranges::max_element(kinds, {}, [](const auto& entry) {
    return std::pair{entry.second.size(), -static_cast<std::int64_t>(entry.second.front())};
  });
  repeat.length = kind.first;
  repeat.typical = same.front();

  // Where shapes vary, so do kernels. Then, given enough turns, a like length has to do.
  std::size_t alike = same.size();
  if (repeat.starts.size() >= kEnoughRepeats) {
    alike = 0;
    for (const auto& [other, starts] : kinds) {
      const double ratio = static_cast<double>(other.first) / static_cast<double>(repeat.length);
      alike += std::abs(ratio - 1) <= kLengthTolerance ? starts.size() : 0;
    }
  } else if (repeat.length < kFewestRepeats) {
    return std::nullopt;
  }
  const auto most_of = [](std::size_t part, std::size_t all) {
    return static_cast<double>(part) >= kAlikeShare * static_cast<double>(all);
  };
  if (!most_of(alike, repeat.starts.size() - 1) ||
      !most_of((alike + 1) * repeat.length, events.size()))
    return std::nullopt;
  for (const Slice& event : events.subspan(repeat.typical, repeat.length))
    repeat.names.insert(event.name);
  return repeat;
}

/// `events` are in order of their beginnings.
std::optional<Repeat> find_repeat(std::span<const Slice> events) {
  std::map<NameId, std::size_t> counts;
  for (const Slice& event : events) ++counts[event.name];
  std::map<std::size_t, NameId> first_with_count;
  for (const Slice& event : events) {
    if (const std::size_t count = std::exchange(counts[event.name], 0); count >= kFewestRepeats)
      first_with_count.try_emplace(count, event.name);
  }

  std::optional<Repeat> best;
  std::size_t most_names = 0;
  std::size_t tried = 0;
  for (auto entry = first_with_count.begin();
       entry != first_with_count.end() && tried++ < kMostCandidates; ++entry) {
    std::optional<Repeat> repeat = repeat_at(events, entry->second);
    if (!repeat) continue;
    most_names = std::max(most_names, repeat->names.size());
    const bool much_shorter = !best || 2 * repeat->length <= best->length;
    if (much_shorter &&
        static_cast<double>(repeat->names.size()) >= kNameShare * static_cast<double>(most_names))
      best = std::move(repeat);
  }
  return best;
}

std::vector<Interval> times_of(std::span<const Slice> events, const Repeat& repeat) {
  std::vector<Interval> steps;
  for (const std::size_t start : repeat.starts) {
    if (!steps.empty()) steps.back().end = events[start].time.begin;
    steps.push_back(events[start].time);
  }
  for (const Slice& event :
       events.subspan(repeat.starts.back())
           .first(std::min(repeat.length, events.size() - repeat.starts.back()))) {
    steps.back() = steps.back().hull(event.time);
  }
  return without_overlap(std::move(steps));
}

bool names_a_step(std::string_view name) {
  return is_one_of(
      letters_of(name),
      {"step", "iter", "iteration", "batch", "trainstep", "trainingstep", "trainiter",
       "trainiteration", "trainingiteration", "trainbatch", "globalstep", "minibatch"});
}

/// Libraries put their name in front, and they repeat within a step. Epochs hold many.
bool may_pace_steps(std::string_view name) {
  const std::string lower = ascii_lower(name);
  return !contains_any(lower, {":", "epoch"}) && !lower.starts_with("nccl") &&
         !lower.starts_with("mpi_") && !lower.starts_with("cublas") && !lower.starts_with("cudnn");
}

/// A step ends in an update, or in a result that the host reads.
bool closes_a_step(std::string_view name) {
  return name.starts_with("Memcpy DtoH") || traits_of_kernel(name).kind == "optimizer";
}

/// Annotations that begin at a layer's edge and name it: "FSDP::pre_forward (blocks.3)".
bool names_layers(const Rank& rank, Interval turn) {
  return std::ranges::any_of(rank.threads, [&](const Thread& thread) {
    return std::ranges::any_of(thread.annotations, [&](const Slice& slice) {
      return turn.contains(slice.time.begin) &&
             contains_any(ascii_lower(rank.names[slice.name]), {"layer", "block"});
    });
  });
}

/// Whether most operators that any thread ran are the training thread's, within `span`.
bool holds_most_work(const Rank& rank, Interval span, std::size_t training_thread) {
  std::size_t all = 0;
  for (const Thread& thread : rank.threads) all += thread.operators.size();
  const auto inside =
      std::ranges::count_if(rank.threads[training_thread].operators,
                            [&](const Slice& slice) { return span.contains(slice.time.begin); });
  return 2 * static_cast<std::size_t>(inside) >= all;
}

}  // namespace

std::vector<Interval> steps_by_ranges(const Rank& rank) {
  if (!rank.training_thread) return {};
  ByName<bool> is_step{rank.names, names_a_step};
  ByName<bool> paces{rank.names, may_pace_steps};
  std::vector<Slice> named;
  std::vector<Slice> own;
  for (const Slice& slice : rank.threads[*rank.training_thread].annotations) {
    if (is_step(slice.name) && !slice.time.empty()) named.push_back(slice);
    if (paces(slice.name)) own.push_back(slice);
  }
  std::vector<Interval> steps;
  for (const Slice& slice : outermost(named)) steps.push_back(slice.time);
  if (!steps.empty()) return steps;
  const std::optional<Repeat> repeat = find_repeat(own);
  std::set<NameId> names;
  for (const Slice& slice : own) names.insert(slice.name);
  // A few ranges that repeat among many others are an inner loop.
  if (!repeat || 2 * repeat->names.size() < names.size()) return {};
  steps = times_of(own, *repeat);
  return holds_most_work(rank, steps.front().hull(steps.back()), *rank.training_thread)
             ? steps
             : std::vector<Interval>{};
}

std::vector<Interval> steps_by_kernels(const Rank& rank) {
  if (rank.gpus.empty()) return {};
  const Gpu& gpu =
      *std::ranges::max_element(rank.gpus, {}, [](const Gpu& g) { return g.ops.size(); });
  const bool has_launches =
      std::ranges::any_of(gpu.ops, [](const GpuOp& op) { return bool{op.launch}; });
  std::vector<Slice> events;
  for (const GpuOp& op : gpu.ops) {
    if (op.launch || !has_launches)
      events.push_back({op.launch ? rank.call(op.launch).time : op.time, op.name});
  }
  std::ranges::stable_sort(events, {}, [](const Slice& slice) { return slice.time.begin; });
  const std::optional<Repeat> repeat = find_repeat(events);
  if (!repeat) return {};

  if (std::ranges::none_of(repeat->names,
                           [&](NameId name) { return closes_a_step(rank.names[name]); })) {
    std::set<NameId> all;
    for (const Slice& event : events) {
      if (!rank.names[event.name].starts_with("Mem")) all.insert(event.name);
    }
    const Interval turn{events[repeat->typical].time.begin,
                        events[repeat->typical + repeat->length].time.begin};
    if (static_cast<double>(repeat->names.size()) <
            kLeastNamesInside * static_cast<double>(all.size()) ||
        names_layers(rank, turn))
      return {};
  }
  // Turns inside one launch of a graph cannot be told apart on the host.
  std::vector<Interval> steps = times_of(events, *repeat);
  return steps.size() == repeat->starts.size() ? steps : std::vector<Interval>{};
}

}  // namespace stoker::analysis
