#include "inject/cuda/tracer.h"

#include <algorithm>
#include <limits>

#include "base/quiet_thread.h"
#include "inject/cuda/activity.h"
#include "inject/cuda/calls.h"
#include "inject/python/interpreter.h"
#include "inject/python/sampler.h"
#include "inject/recorder/warning.h"

namespace stoker::recorder {
namespace {

using namespace std::chrono_literals;
using wire::Occasion;

constexpr auto kFlushPeriod = 500ms;
// How long the job waits for CUPTI's last records.
constexpr auto kStopTimeout = 3s;
// The two clocks keep their distance unless one is set. Less than this is noise in reading them.
constexpr std::int64_t kClockNoiseNs = 10'000;
// `cuptiGetVersion` of CUDA 12.0.
constexpr std::uint32_t kOldestVersion = 18;

// Never `KERNEL`, which makes kernels run one at a time, nor `GRAPH_TRACE`, which hides a graph's.
constexpr std::array kNeededKinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                  CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_RUNTIME,
                                  CUPTI_ACTIVITY_KIND_DRIVER};
constexpr std::array kOptionalKinds{CUPTI_ACTIVITY_KIND_MEMCPY2,
                                    CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
                                    CUPTI_ACTIVITY_KIND_MEMORY2, CUPTI_ACTIVITY_KIND_OVERHEAD};

struct Request {
  CUpti_CallbackDomain domain;
  CUpti_CallbackId id;
  bool starts;
};
constexpr std::array<Request, 4> kRequests{
    {{CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStart_v4000, true},
     {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStop_v4000, false},
     {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuProfilerStart, true},
     {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuProfilerStop, false}}};

constexpr const char* kOwnProfiler = "the job runs a profiler of its own";

// CUPTI's callbacks have no other way to it. Null in a forked child, which must leave CUPTI alone.
std::atomic<Tracer*> tracer{nullptr};
std::atomic<bool> stepped_aside{false};

void give_up(Recorder& recorder, const std::string& reason) {
  recorder.describe("gpu_problem", reason);
  warn_once(recorder.folder, "warned-gpu", "GPU activity goes unrecorded, as " + reason);
}

void promise_zeroed_buffers(const Cupti& cupti, bool zeroed) {
  std::uint8_t value = zeroed ? 1 : 0;
  std::size_t size = sizeof value;
  cupti.set_attribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &value);
}

}  // namespace

void Tracer::start(Recorder& recorder) {
  if (tracer.load() != nullptr || recorder.detail == wire::Detail::kNone) return;
  if (stepped_aside) return give_up(recorder, kOwnProfiler);
  std::optional<Cupti> cupti = Cupti::load();
  if (!cupti) return give_up(recorder, "no libcupti was found for its CUDA (see: stoker doctor)");
  recorder.describe("cupti", cupti->path);

  auto* const self = new Tracer{recorder, std::move(*cupti)};
  pthread_atfork(nullptr, nullptr, [] { tracer.store(nullptr); });
  tracer.store(self);
  if (const std::string reason = self->subscribe(); !reason.empty()) {
    self->stopping_ = true;
    return give_up(recorder, reason);
  }
  self->follow_clock();
  if (recorder.detail == wire::Detail::kWindows)
    recorder.windows.start(now_ns(), [self] { self->wake(); });
  self->switch_to(self->wanted());
  start_quiet_thread("stoker-cuda", [self] { self->run(); }).detach();
  recorder.before_close = [] { tracer.load()->stop(false); };
}

std::string Tracer::subscribe() {
  if (std::uint32_t version = 0;
      cupti_.get_version(&version) == CUPTI_SUCCESS && version < kOldestVersion)
    return "its CUDA is older than 12";
  const auto on_call = [](void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* call) {
    Tracer* const self = tracer.load();
    with(self == nullptr ? nullptr : self->recorder_, [&](Recorder&) {
      self->on_call(domain, id, *static_cast<const CUpti_CallbackData*>(call));
    });
  };
  CUptiResult result = cupti_.subscribe(&subscriber_, on_call, nullptr);
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) return "another profiler has CUPTI";
  if (result != CUPTI_SUCCESS) return "CUPTI answered " + cupti_.describe(result);

  const auto lend = [](std::uint8_t** bytes, std::size_t* size, std::size_t* most_records) {
    *bytes = nullptr;
    *size = *most_records = 0;
    Tracer* const self = tracer.load();
    with(self == nullptr ? nullptr : self->recorder_, [&](Recorder&) {
      *bytes = self->buffers_.lend();
      *size = BufferPool::kBytes;
    });
  };
  const auto take = [](CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* bytes,
                       std::size_t /*size*/, std::size_t used) {
    Tracer* const self = tracer.load();
    with(self == nullptr ? nullptr : self->recorder_,
         [&](Recorder&) { self->take_buffer(bytes, used); });
  };
  // CUPTI keeps its own clock: one of ours could not be taken back before the job's profiler
  // starts.
  cupti_.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
  promise_zeroed_buffers(cupti_, true);
  result = cupti_.register_callbacks(lend, take);
  if (result == CUPTI_SUCCESS) result = cupti_.enable(CUPTI_ACTIVITY_KIND_DEVICE);
  if (result != CUPTI_SUCCESS) {
    release(true);
    return "CUPTI answered " + cupti_.describe(result);
  }
  if (recorder_->detail == wire::Detail::kRequested) {
    for (const Request& request : kRequests)
      cupti_.enable_callback(1, subscriber_, request.domain, request.id);
  }
  return {};
}

Occasion Tracer::wanted() const {
  if (stopping_) return Occasion::kNone;
  if (recorder_->detail == wire::Detail::kAll) return Occasion::kStart;
  return requested_ ? Occasion::kRequest : recorder_->windows.wanted();
}

CUptiResult Tracer::enable_kinds(bool on) const {
  CUptiResult result = CUPTI_SUCCESS;
  for (const CUpti_ActivityKind kind : kNeededKinds) {
    const CUptiResult own = (on ? cupti_.enable : cupti_.disable)(kind);
    if (own != CUPTI_SUCCESS) result = own;
  }
  for (const CUpti_ActivityKind kind : kOptionalKinds) (on ? cupti_.enable : cupti_.disable)(kind);
  for (const CUpti_CallbackId id : kBlockingCalls)
    cupti_.enable_callback(on ? 1 : 0, subscriber_, CUPTI_CB_DOMAIN_RUNTIME_API, id);
  // Enabling a kind undoes this, so it comes after.
  if (on && cupti_.enable_runtime_call != nullptr && cupti_.enable_driver_call != nullptr) {
    for (const CUpti_CallbackId id : kMutedRuntimeCalls) cupti_.enable_runtime_call(id, 0);
    for (const CUpti_CallbackId id : kMutedDriverCalls) cupti_.enable_driver_call(id, 0);
  }
  return result;
}

// A window's edges lie inside the switching, so all that was launched between them was traced.
void Tracer::switch_to(Occasion occasion) {
  const std::scoped_lock lock{switch_mutex_};
  const bool on = occasion != Occasion::kNone && !failed_;
  if (on == tracing_) return;
  if (!on) {
    // A window that lasts until the process ends has no second edge.
    if (!stopping_ || for_another_)
      recorder_->writer.add(wire::WindowEdge{Occasion::kNone, now_ns()});
    enable_kinds(false);
  } else if (const CUptiResult result = enable_kinds(true); result == CUPTI_SUCCESS) {
    recorder_->writer.add(wire::WindowEdge{occasion, checked_for_loss_ns_ = now_ns()});
  } else {
    enable_kinds(false);
    failed_ = true;
    return give_up(*recorder_, "CUPTI answered " + cupti_.describe(result));
  }
  tracing_ = on;
}

void Tracer::follow_clock() {
  std::int64_t narrowest_ns = std::numeric_limits<std::int64_t>::max();
  std::int64_t offset_ns = 0;
  for (int attempt = 0; attempt < 3; ++attempt) {
    std::uint64_t theirs = 0;
    const std::int64_t before_ns = now_ns();
    // Its clock is the real-time one wherever it does not say otherwise.
    if (cupti_.get_timestamp(&theirs) != CUPTI_SUCCESS)
      theirs = static_cast<std::uint64_t>(read_clock(CLOCK_REALTIME));
    const std::int64_t width_ns = now_ns() - before_ns;
    if (width_ns >= narrowest_ns) continue;
    narrowest_ns = width_ns;
    offset_ns = before_ns + (width_ns / 2) - static_cast<std::int64_t>(theirs);
  }
  if (std::abs(offset_ns - clock_offset_ns_) > kClockNoiseNs + narrowest_ns)
    clock_offset_ns_ = offset_ns;
}

void Tracer::wake() {
  const std::scoped_lock lock{mutex_};
  woken_ = true;
  changed_.notify_all();
}

void Tracer::run() {
  std::unique_lock lock{mutex_};
  while (!stopping_) {
    changed_.wait_for(lock, kFlushPeriod, [this] { return woken_; });
    woken_ = false;
    lock.unlock();
    recorder_->windows.on_time(now_ns());
    if (recorder_->detail == wire::Detail::kWindows) switch_to(wanted());
    follow_clock();
    if (!stopping_ && buffers_.any_lent()) cupti_.flush_all(0);
    lock.lock();
  }
  lock.unlock();
  switch_to(Occasion::kNone);
  release(for_another_);
  lock.lock();
  stopped_ = true;
  changed_.notify_all();
}

void Tracer::release(bool for_another) {
  cupti_.flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  if (!for_another) return;
  cupti_.disable(CUPTI_ACTIVITY_KIND_DEVICE);
  promise_zeroed_buffers(cupti_, false);
  cupti_.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_DEFAULT);
  cupti_.unsubscribe(subscriber_);
}

void Tracer::stop(bool for_another) {
  std::unique_lock lock{mutex_};
  if (stopping_.exchange(true)) return;
  for_another_ = for_another;
  woken_ = true;
  changed_.notify_all();
  const bool stopped = changed_.wait_for(lock, kStopTimeout, [this] { return stopped_; });
  lock.unlock();
  if (!stopped) {
    recorder_->describe("gpu_cut_short", "1");
    warn_once(recorder_->folder, "warned-gpu",
              "CUPTI did not hand over its last records in 3 seconds, so they are missing");
  }
  if (for_another) give_up(*recorder_, kOwnProfiler);
}

void Tracer::step_aside() {
  stepped_aside = true;
  if (Tracer* const self = tracer.load()) self->stop(true);
}

void Tracer::take_buffer(std::uint8_t* bytes, std::size_t size) {
  std::vector<std::uint8_t> buffer = buffers_.take_back(bytes);
  if (buffer.empty()) return;
  const Translated records =
      translate_buffer(cupti_, {bytes, size}, {clock_offset_ns_, stopping_}, recorder_->names);
  buffers_.keep(std::move(buffer));

  std::size_t lost = 0;
  cupti_.get_dropped(nullptr, 0, &lost);
  if (!recorder_->writer.add_chunks(records.chunks)) lost += records.count;
  const std::int64_t at_ns = now_ns();
  const std::int64_t since_ns = std::min(checked_for_loss_ns_.exchange(at_ns), records.earliest_ns);
  if (lost > 0) recorder_->writer.add(wire::GpuLoss{lost, since_ns, at_ns - since_ns});
  recorder_->windows.on_records(records.count, at_ns);
}

void Tracer::on_call(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                     const CUpti_CallbackData& call) {
  if (call.callbackSite != CUPTI_API_ENTER) return;
  for (const Request& request : kRequests) {
    if (request.domain != domain || request.id != id) continue;
    // On the job's thread, since its next launch has to be on the right side of the edge.
    requested_ = request.starts;
    return switch_to(wanted());
  }
  Sampler* const sampler = Sampler::running();
  const Address thread_state = sampler == nullptr ? 0 : own_thread_state();
  if (const std::uint32_t frame = thread_state == 0 ? 0 : sampler->frame_here(thread_state))
    recorder_->writer.add(wire::CallSite{call.correlationId, frame});
}

}  // namespace stoker::recorder
