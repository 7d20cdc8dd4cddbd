#include "import/recording/process_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "base/text.h"
#include "import/recording/attributes.h"
#include "import/trace_phases.h"

namespace stoker::import {
namespace {

// Above any batch or checkpoint, and low enough for sums of them not to overflow.
constexpr std::uint64_t kMaxQuantity = std::uint64_t{1} << 44U;

Interval time_of(const auto& record) {
  const Instant begin = instant_at(record.begin_ns);
  return {begin, begin + Duration{record.duration_ns}};
}

/// The thread that runs backward most, else updates, else forward, else loads.
std::optional<std::size_t> training_thread_of(const Rank& rank) {
  const auto score = [](const Thread& thread) {
    const auto& phases = thread.phases;
    return std::tuple{std::ranges::count_if(phases, &Phase::is_backward),
                      std::ranges::count_if(phases, &Phase::is_update),
                      std::ranges::count(phases, PhaseKind::kForward, &Phase::kind),
                      std::ranges::count(phases, PhaseKind::kData, &Phase::kind)};
  };
  if (rank.threads.empty()) return std::nullopt;
  std::vector<decltype(score(rank.threads[0]))> scores;
  std::ranges::transform(rank.threads, std::back_inserter(scores), score);
  return static_cast<std::size_t>(std::ranges::max_element(scores) - scores.begin());
}

/// Compiling and declared steps are `PhaseKind::kOther`.
Phase phase_from(const wire::Phase& recorded) {
  Phase phase{.time = time_of(recorded),
              .cpu = Duration{recorded.cpu_ns},
              .quantity = static_cast<std::int64_t>(std::min(recorded.quantity, kMaxQuantity)),
              .subject = recorded.subject,
              .site = recorded.site};
  switch (recorded.type) {
    case wire::PhaseType::kLoaderStart:
      phase.kind = PhaseKind::kData;
      phase.starts_pass = true;
      phase.new_loader = recorded.has(wire::kLoaderStartNewLoader);
      break;
    case wire::PhaseType::kFetch:
      phase.kind = PhaseKind::kData;
      phase.ends_pass = recorded.has(wire::kFetchExhausted);
      phase.was_ready = recorded.has(wire::kFetchWasReady) && !phase.ends_pass;
      break;
    case wire::PhaseType::kForward:
      phase.kind = PhaseKind::kForward;
      phase.no_grad = recorded.has(wire::kForwardNoGrad);
      phase.eval_mode = recorded.has(wire::kForwardEvalMode);
      break;
    case wire::PhaseType::kBackward:
      phase.kind = PhaseKind::kBackward;
      phase.auxiliary = recorded.has(wire::kBackwardGradOnly);
      break;
    case wire::PhaseType::kOptimizer:
      phase.kind = PhaseKind::kOptimizer;
      break;
    case wire::PhaseType::kCommunication:
      phase.kind = PhaseKind::kCommunication;
      break;
    case wire::PhaseType::kCheckpoint:
      phase.kind = PhaseKind::kCheckpoint;
      break;
    case wire::PhaseType::kGc:
      phase.kind = PhaseKind::kGc;
      phase.explicit_call = recorded.has(wire::kGcExplicit);
      break;
    case wire::PhaseType::kCompile:
    case wire::PhaseType::kDeclaredStep:
      break;
  }
  return phase;
}

}  // namespace

ProcessImporter::ProcessImporter(std::string file) : builder_(std::move(file)) {
  rank().frames.emplace_back();
}

void ProcessImporter::add(const wire::Record& record) {
  std::visit([this](const auto& one) { take(one); }, record);
}

NameId ProcessImporter::name(std::uint32_t id) {
  const auto known = names_.find(id);
  return known == names_.end() ? builder_.intern("(name lost)") : known->second;
}

FrameId ProcessImporter::frame(std::uint32_t id) const {
  const auto known = frames_.find(id);
  return known == frames_.end() ? 0 : known->second;
}

void ProcessImporter::take(const wire::Process& process) {
  pid_ = static_cast<std::int64_t>(process.pid);
  rank().host = process.host;
  rank().clock_offset = Duration{process.clock_offset_ns};
}

void ProcessImporter::take(const wire::Attribute& attribute) {
  apply_attribute(attribute, rank());
  if (attribute.scope == wire::Scope::kGpu) gpus_[attribute.id][attribute.key] = attribute.value;
  if (attribute.scope == wire::Scope::kThread && attribute.key == "name")
    thread(attribute.id).name = attribute.value;
}

void ProcessImporter::take(const wire::Phase& phase) {
  const Phase made = phase_from(phase);
  has_loop_ = has_loop_ || made.kind != PhaseKind::kGc;
  std::vector<Phase>& phases = thread(phase.thread).phases;
  if (phase.type == wire::PhaseType::kCompile) {
    rank().compilations.push_back({made.time, made.site, phase.has(wire::kCompileAgain)});
  } else if (phase.type == wire::PhaseType::kDeclaredStep) {
    rank().declared_steps.push_back({made.time.end, made.quantity});
    declaring_thread_ = phase.thread;
  } else {
    phases.push_back(made);
  }
}

void ProcessImporter::take(const wire::WorkerCpu& sample) {
  Loader& loader = rank().loaders[sample.loader];
  if (std::max(loader.worker_cpu, loader.worker_wall) > Duration{kMaxNanoseconds}) return;
  loader.worker_cpu += Duration{sample.cpu_ns};
  loader.worker_wall += Duration{sample.wall_ns};
}

void ProcessImporter::take(const wire::Worker& worker) { workers_[worker.pid] = worker; }

void ProcessImporter::take(const wire::Range& range) {
  builder_.add_nvtx_range(thread(range.thread), time_of(range), rank().names[name(range.name)]);
}

void ProcessImporter::take(const wire::Call& call) {
  thread(call.thread).calls.push_back({time_of(call), name(call.name), call.correlation});
}

void ProcessImporter::take(const wire::GpuWork& work) {
  if (work.type > wire::WorkType::kSet) return;
  const GpuDetail detail{.bytes = static_cast<std::int64_t>(std::min(work.bytes, kMaxQuantity)),
                         .grid = work.grid,
                         .block = work.block,
                         .registers = work.registers,
                         .shared_bytes = work.shared_bytes,
                         .graph = work.graph};
  constexpr std::array kKinds{GpuOpKind::kKernel, GpuOpKind::kCopy, GpuOpKind::kMemset};
  builder_.add_gpu_op(work.device, work.begin_ns == 0 ? std::nullopt : std::optional{time_of(work)},
                      {.name = name(work.name),
                       .correlation = work.correlation,
                       .stream = static_cast<std::int32_t>(work.stream),
                       .detail = rank().details.intern(detail),
                       .kind = kKinds[static_cast<std::size_t>(work.type)]});
}

void ProcessImporter::take(const wire::GpuSync& sync) {
  rank().syncs.push_back(
      {time_of(sync), name(sync.name), sync.correlation, static_cast<std::int32_t>(sync.stream)});
}

// Their sum means something only until the first one goes unseen.
void ProcessImporter::take(const wire::Allocation& allocation) {
  const Instant at = instant_at(allocation.at_ns);
  if (!rank().windows.empty() && at > rank().windows.front().time.end) return;
  builder_.counter(static_cast<int>(allocation.device), kMemoryGrowth, "bytes")
      .points.push_back({at, static_cast<double>(allocation.bytes)});
}

void ProcessImporter::take(const wire::WindowEdge& edge) {
  using wire::Occasion;
  std::vector<DetailWindow>& windows = rank().windows;
  const Instant at = instant_at(edge.at_ns);
  if (!windows.empty() && at < windows.back().time.begin) return;
  if (!windows.empty()) windows.back().time.end = std::min(windows.back().time.end, at);
  if (edge.occasion == Occasion::kNone) return;
  windows.push_back({{at, kAllTime.end},
                     edge.occasion != Occasion::kEpoch && edge.occasion != Occasion::kCheckpoint,
                     edge.occasion == Occasion::kRequest});
  traced_from_start_ = windows.size() == 1 && edge.occasion == Occasion::kStart;
}

void ProcessImporter::take(const wire::GpuLoss& loss) { losses_.push_back(time_of(loss)); }

void ProcessImporter::take(const wire::Frame& recorded) {
  constexpr std::uint32_t kLastLine = 1U << 30U;
  rank().frames.push_back({frame(recorded.caller), name(recorded.file), name(recorded.function),
                           static_cast<int>(std::min(recorded.line, kLastLine))});
  frames_[recorded.id] = static_cast<FrameId>(rank().frames.size() - 1);
}

void ProcessImporter::take(const wire::StackSample& sample) {
  constexpr Duration kHeaviest = std::chrono::hours{1};
  (sample.loader == 0 ? thread(sample.thread).samples : rank().worker_samples[sample.loader])
      .push_back({instant_at(sample.at_ns), std::min(Duration{sample.weight_ns}, kHeaviest),
                  frame(sample.frame)});
}

void ProcessImporter::take(const wire::CallSite& site) {
  rank().call_frames[site.correlation] = frame(site.frame);
}

void ProcessImporter::take(const wire::Reading& reading) {
  const auto series = series_.find(reading.series);
  if (series == series_.end() || !std::isfinite(reading.value)) return;
  const auto& [id, owner, owner_id, name, unit, uuid] = series->second;
  const auto gpu =
      owner == wire::Owner::kGpu ? std::optional{static_cast<int>(owner_id)} : std::nullopt;
  builder_.counter(gpu, name, unit).points.push_back({instant_at(reading.at_ns), reading.value});
}

MachineShare ProcessImporter::share_of_machine() {
  MachineShare share{.processes = {{static_cast<std::uint32_t>(pid_), "process"}}};
  std::set<std::uint32_t> loaders;
  for (const auto& entry : workers_) loaders.insert(entry.second.loader);
  for (const auto& [pid, worker] : workers_) {
    const auto loader = std::distance(loaders.begin(), loaders.find(worker.loader));
    share.processes[pid] = fmt::format("loader {} worker {}", loader, worker.index);
  }
  for (const Gpu& gpu : rank().gpus) {
    const std::string& uuid = gpus_[static_cast<std::uint32_t>(gpu.index)]["uuid"];
    if (!uuid.empty()) share.gpus[uuid] = gpu.index;
  }
  return share;
}

void ProcessImporter::describe_gpus() {
  for (Gpu& gpu : rank().gpus) {
    std::map<std::string, std::string>& known = gpus_[static_cast<std::uint32_t>(gpu.index)];
    if (!known["name"].empty()) gpu.name = known["name"];
    gpu.memory_bytes = leading_number(known["memory_bytes"]);
    gpu.multiprocessors = leading_number<int>(known["multiprocessors"]);
    gpu.opaque = losses_;
    rank().setup.uses_cuda = true;
  }
  const bool whole = traced_from_start_ && rank().windows.front().time.end == kAllTime.end;
  if (whole || rank().gpus.empty()) rank().windows.clear();
}

Rank ProcessImporter::finish() && {
  describe_gpus();
  rank().stretches = std::move(stretches_).finish();
  Rank result = std::move(builder_).sealed();
  result.covers_start = true;
  if (!has_loop_) {  // Then only its ranges and calls can show one, as in a trace.
    find_training_loop(result);
    return result;
  }
  result.training_thread = training_thread_of(result);
  if (declaring_thread_) {
    result.training_thread = std::ranges::find(result.threads, *declaring_thread_, &Thread::tid) -
                             result.threads.begin();
  }
  // Without PyTorch, the job shows only the phases that it has named.
  result.shows.values.fill(result.setup.threads.has_value() || !declaring_thread_);
  result.has_cpu_time = true;
  return result;
}

}  // namespace stoker::import
