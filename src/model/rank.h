#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/string_table.h"
#include "model/gpu.h"
#include "model/phase.h"
#include "model/thread.h"

namespace stoker {

/// A value over time.
struct Counter {
  struct Point {
    Instant at;
    double value = 0;
  };

  std::string name;
  std::string unit;
  std::optional<int> gpu;  ///< None for the host.
  std::vector<Point> points;
  bool sampled = false;  ///< Each point stands for the time since the one before.
};

inline constexpr std::string_view kMemoryAllocated = "memory allocated";
inline constexpr std::string_view kMemoryReserved = "memory reserved";
/// From inputs that give each allocation but not what was held when they began.
inline constexpr std::string_view kMemoryGrowth = "memory allocated since the start";

/// Before the names of what was sampled of the host, of all the job's processes on it, and of the
/// rank's own.
inline constexpr std::string_view kHostPrefix = "host ";
inline constexpr std::string_view kJobPrefix = "job ";
inline constexpr std::string_view kProcessPrefix = "process ";

/// The annotations that mark steps are named so, with a number after it.
inline constexpr std::string_view kStepMarkerPrefix = "ProfilerStep#";

/// What the process had to work with.
struct Setup {
  std::optional<double> cores;
  std::optional<int> threads;  ///< PyTorch's, for operators on the CPU.
  std::optional<bool> uses_cuda;
  std::string gpu_problem;     ///< Why its GPU was not traced, or not to the end.
  bool data_parallel = false;  ///< The model is an `nn.DataParallel`.
  bool has_hugging_face_trainer = false;
  Census census;
};

/// How the input falls short of what happened.
struct Damage {
  bool cut_short = false;     ///< It stops early, so anything may be missing.
  std::vector<Instant> lost;  ///< Around these times an event was unreadable.
};

/// Everything that one training process did. Ranks are read and analysed one at a time, so that a
/// job of any size needs the memory of a few.
struct Rank {
  int rank = 0;
  std::optional<int> world_size;
  std::optional<std::string> host;
  std::string file;         ///< Where it was read from.
  Duration clock_offset{};  ///< Added to an instant, gives Unix time where the input knows it.
  /// The part of `clock_offset` that aligns its host with the first, where there are several.
  std::optional<Duration> clock_shift;
  Setup setup;
  Damage damage;

  StringTable names;
  std::vector<Thread> threads;
  std::vector<Gpu> gpus;  ///< Those that did any work, by index.
  GpuDetails details;
  std::vector<Sync> syncs;
  std::vector<Counter> counters;

  std::optional<std::size_t> training_thread;
  EnumMap<PhaseKind, bool> shows{};  ///< Whether the input would show such a phase if it happened.
  bool has_cpu_time = false;
  bool covers_start = false;           ///< It begins with the process, so warm-up is in it.
  std::vector<Interval> step_markers;  ///< The profiler's own.
  std::map<std::uint32_t, Loader> loaders;
  std::map<SiteId, Site> sites;

  std::vector<DetailWindow> windows;  ///< In order. None if the GPU was traced throughout.
  std::vector<Stretch> stretches;     ///< In order. They hold no phases.
  std::vector<Compilation> compilations;
  std::vector<DeclaredStep> declared_steps;
  std::vector<Frame> frames;
  std::map<std::uint32_t, std::vector<StackSample>> worker_samples;  ///< By loader.
  std::unordered_map<std::uint32_t, FrameId> call_frames;  ///< Of blocking calls, by correlation.

  [[nodiscard]] const Slice& call(CallRef ref) const {
    return threads[ref.thread].calls[ref.index];
  }
  /// The training thread's phases.
  [[nodiscard]] const std::vector<Phase>& phases() const;
  /// The one that holds `at`.
  [[nodiscard]] const DetailWindow* window_at(Instant at) const;
  /// The one that holds all of `time`.
  [[nodiscard]] const DetailWindow* window_holding(Interval time) const;
  /// The GPU with this index, added if it is new.
  Gpu& gpu(int index);
};

/// Ends an import: puts everything in an order that does not depend on the input's, sets untimed
/// events aside, and links GPU work to its launches.
void seal(Rank& rank);

void sort_phases(std::vector<Phase>& phases);
void sort_counters(std::vector<Counter>& counters);

/// Calls `visit` with each of a trace's lists of events.
template <typename SomeRank, typename Visit>
void for_each_list(SomeRank& rank, const Visit& visit) {
  for (auto& gpu : rank.gpus) visit(gpu.ops);
  for (auto& thread : rank.threads) {
    for (auto* slices :
         {&thread.operators, &thread.annotations, &thread.frames, &thread.calls, &thread.os_calls})
      visit(*slices);
  }
  visit(rank.syncs);
}

}  // namespace stoker
