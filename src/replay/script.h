#pragma once

// A rank's steps as what it did, without what it waited. Waiting comes out of playing a script, so
// that removing one bottleneck uncovers the next.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "analysis/gpu/kernel_names.h"
#include "analysis/summary.h"
#include "devices/gpu_peaks.h"

namespace stoker::replay {

/// Not an integer, since it is scaled again and again.
using Nanos = double;

constexpr Nanos nanos(Duration duration) { return static_cast<Nanos>(duration.count()); }
constexpr Duration duration_of(Nanos time) { return scaled(Duration{1}, time); }
/// Zero of nothing.
constexpr double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

/// Receiving a few plain tensors from a worker takes up to this long.
inline constexpr Duration kOrdinaryHandover = std::chrono::milliseconds{4};

/// What a step's time can go to.
enum class Activity : std::uint8_t {
  kData,
  kRestart,
  kCheckpoint,
  kGc,
  kEvaluation,
  kOwnCode,
  kModel,      ///< Forward and backward on the CPU.
  kOptimizer,  ///< On the CPU.
  kLaunch,
  kSync,
  kAllocation,
  kCommunication,
  kKernels,
  kCopies,
  kUnexplained,  ///< Waiting for something that the input does not show. It is kept as it was.
  kLast = kUnexplained,
};

inline constexpr EnumMap<Activity, std::string_view> kActivityNames{
    {"data", "worker_restart", "checkpoint", "gc", "evaluation", "host", "model", "optimizer",
     "launch", "sync", "allocation", "communication", "kernels", "copies", "unexplained"}};

using Times = EnumMap<Activity, Nanos>;

/// Why the host waits for the GPU.
enum class Hold : std::uint8_t {
  kSync,
  kUpload,       ///< From pageable memory.
  kSmallUpload,  ///< The same, of too few bytes for the rate to matter.
  kAllocation,
  kSave,  ///< In a checkpoint.
  kLast = kSave,
};

inline constexpr EnumMap<Hold, Activity> kHoldActivities{{Activity::kSync, Activity::kCopies,
                                                          Activity::kSync, Activity::kAllocation,
                                                          Activity::kCheckpoint}};

/// The host is busy.
struct Work {
  Nanos length = 0;
  Activity activity = Activity::kOwnCode;
  PhaseKind phase = PhaseKind::kOther;
};

inline constexpr std::int32_t kAlone = -1;

/// The host queues a task on a stream.
struct Launch {
  Nanos length = 0;  ///< Of a collective that meets other ranks, without its wait for them.
  Nanos delay = 0;   ///< From when it could start to when it did, beyond the usual.
  std::uint32_t task = 0;
  std::int32_t meeting = kAlone;
  std::uint16_t stream = 0;
};

/// One of a stream's tasks, counted back from the last that has been queued on it.
struct Queued {
  std::uint16_t stream = 0;
  std::uint32_t back = 0;
};

/// What is queued next on `stream` starts after a task of another.
struct StreamWait {
  std::uint16_t stream = 0;
  Queued task;
};

struct HostWait {
  std::optional<Queued> task;
  Nanos early = 0;  ///< How long before the task's end the host is let go.
  Nanos cost = 0;   ///< Of the call itself.
  Hold hold = Hold::kSync;
};

/// The host takes a batch.
struct Fetch {
  Nanos measured = 0;
  Nanos making = 0;    ///< By a worker, or by the host where there are none.
  Nanos handover = 0;  ///< Receiving it from a worker.
  std::uint32_t loader = 0;
  bool waited = false;  ///< For a worker.
};

/// `iter(loader)`: what the workers had made ahead is gone.
struct NewPass {
  Nanos length = 0;
  std::uint32_t loader = 0;
};

/// A collective that blocks the host.
struct Meet {
  Nanos length = 0;
  std::int32_t meeting = kAlone;
};

using Action = std::variant<Work, Launch, StreamWait, HostWait, Fetch, NewPass, Meet>;

enum class TaskKind : std::uint8_t {
  kKernel,
  kCollective,
  kUpload,
  kDownload,
  kPeerCopy,
  kOtherCopy
};

/// GPU operations that any change treats alike.
struct Task {
  std::uint32_t name = 0;  ///< Index into `Script::names`.
  TaskKind kind = TaskKind::kKernel;
  analysis::KernelTraits traits;
  PhaseKind phase = PhaseKind::kOther;  ///< That launched it.
  std::int64_t bytes = 0;
  bool pageable = false;
  /// Its blocks over the GPU's multiprocessors, where both are known.
  std::optional<double> fill;
  bool transposes_images = false;  ///< Between NCHW and NHWC.
  bool on_doubles = false;
  bool absorbed = false;  ///< In a chain that could be fused, and not the longest there.
  /// The size of its elements, if it moves them about as fast as the GPU's memory can.
  std::optional<int> at_roof;
  std::string collective;  ///< Its kind,
  std::string group;       ///< and its process group.

  Nanos time = 0;  ///< These two are a mean step's.
  double count = 0;

  [[nodiscard]] Activity activity() const {
    if (kind == TaskKind::kKernel) return Activity::kKernels;
    return kind == TaskKind::kCollective ? Activity::kCommunication : Activity::kCopies;
  }
};

struct LoaderModel {
  std::optional<int> workers;  ///< Unknown for a trace's workers and for a job's own data range.
  bool has_workers = false;
  int prefetch = 2;
  bool restarts = false;  ///< What that costs is outside the script.
  Nanos making = 0;       ///< A usual batch, by one worker.
  bool making_is_known = false;
  std::optional<Nanos> cpu;  ///< For one batch.
};

/// The calls from one place that held up the host.
struct Origin {
  std::optional<Site> site;
  std::string what;  ///< An operator, a range or a call; may be empty.
  std::string call;  ///< Of the runtime; empty for the loop's own code.
  double count = 0;  ///< These two are a mean step's.
  Nanos time = 0;
};

/// Where waits come from, and under `Hold::kAllocation` any allocator call. Costliest first.
struct Origins {
  EnumMap<Hold, std::vector<Origin>> of_holds;
  std::vector<Origin> of_own_code;
};

struct ScriptStep {
  std::size_t number = 0;
  std::size_t first_action = 0;
  Nanos length = 0;  ///< On the host, without evaluation.
  int backwards = 0;
  bool allocates = false;
};

struct Script {
  analysis::RankSummary summary;
  std::vector<Action> actions;
  std::vector<ScriptStep> steps;  ///< One that stands for all of an input without steps.
  std::vector<Task> tasks;
  std::vector<std::string> names;
  std::vector<LoaderModel> loaders;
  Origins origins;

  std::size_t streams = 0;
  std::size_t queue_depth = 0;  ///< A stream takes no more, and a launch then waits.
  Nanos start_latency = 0;      ///< The usual, from a launch to a free stream's start,
  Nanos gap = 0;                ///< and between two queued tasks.
  bool inferred_waits = false;  ///< Some wait had no record of what it was for.
  std::optional<devices::GpuPeaks> peaks;
  std::optional<double>
      batch_by_shape;  ///< In a trace, the leading dimension of its first layer's input.

  /// A mean step's share of what the whole run lost, less what the script's steps hold of it.
  Times outside;
  Nanos restarts_in_evaluation = 0;  ///< Part of `outside`'s restarts, and not of its evaluation.
  Nanos first_batch = 0;             ///< A step's share of the wait for the run's first batch.
  double passes = 0;                 ///< Over a loader, a step.
  Nanos measured = 0;                ///< A mean step.
  Nanos late = 0;                    ///< Before its steps, while other ranks had begun theirs.
  Nanos waited = 0;                  ///< A step, for other ranks.
  std::optional<double> cores;       ///< Its share of its host's.
  double cores_taken = 0;            ///< Of those, by other processes.
  double ranks_on_host = 1;
  double ranks_seen = 1;  ///< In the input, if they have collectives.
  /// Under 1 if the measured times already hold some of the workers' taking cores from the loop.
  double contention = 1;

  [[nodiscard]] bool on_gpu() const { return streams > 0; }
  [[nodiscard]] bool has_steps() const { return summary.steps.count > 0; }
  [[nodiscard]] double step_count() const { return static_cast<double>(steps.size()); }
  /// The whole run's steady steps, which `steps` may be a sample of; at least 1.
  [[nodiscard]] double run_steps() const {
    return std::max(1.0, static_cast<double>(summary.stalls.steps));
  }
  /// The one that gave most training batches; null if none was read.
  [[nodiscard]] const analysis::LoaderStalls* main_loader() const;
  [[nodiscard]] std::span<const Action> actions_of(std::size_t step) const;
  /// A mean step's time for each, whether or not it is hidden behind another.
  [[nodiscard]] Times totals() const;
  /// A mean step's time in the tasks that pass `test`.
  template <typename Test>
  [[nodiscard]] Nanos time_of(const Test& test) const {
    Nanos sum = 0;
    for (const Task& task : tasks) sum += test(task) ? task.time : 0;
    return sum;
  }
  /// Backward calls in a mean step; at least 1.
  [[nodiscard]] double micro_batches() const;
  /// Samples in one of them.
  [[nodiscard]] std::optional<double> batch() const;
};

/// Ranks that wait for each other, over the same steps.
struct Scene {
  std::vector<Script> ranks;
  std::vector<std::uint32_t> meetings;  ///< How many ranks come to each.
};

}  // namespace stoker::replay
