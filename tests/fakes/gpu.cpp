#include "gpu.h"

#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstring>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "cupti_state.h"

namespace {

constexpr std::int64_t kLaunchLatency = 5000;
constexpr std::int64_t kStream = 7;
constexpr std::uint32_t kDevices = 8;

std::atomic<std::uint32_t> last_correlation{0};
std::atomic<std::int64_t> busy_until{0};

std::int64_t now() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

/// CUPTI's names last as long as the process.
const char* lasting(const char* name) {
  static std::mutex mutex;
  static auto* const names = new std::set<std::string>;
  const std::scoped_lock lock{mutex};
  return names->emplace(name).first->c_str();
}

template <typename Record>
void emit_work(Record record, const FakeEvent& event) {
  record.start = event.begin == 0 ? 0 : event.begin + fake::kClockOffset;
  record.end = event.begin == 0 ? 0 : event.end + fake::kClockOffset;
  record.deviceId = event.device;
  record.streamId = event.stream;
  record.correlationId = event.correlation;
  fake::emit(&record, sizeof record, offsetof(Record, end), record.end);
}

/// Returns the call's correlation id.
std::uint32_t make_call(const char* name, std::int64_t until = 0) {
  const std::uint32_t correlation = ++last_correlation;
  const std::int64_t begin = now();
  fake::call_back(fake::id_of_call(name), correlation);
  std::this_thread::sleep_for(std::chrono::nanoseconds{until - now()});
  const FakeEvent event{begin, now(), 0, fake::thread_id(), correlation};
  fake_play_call(name, &event);
  return correlation;
}

}  // namespace

void fake_init() {
  const char* const path = std::getenv("CUDA_INJECTION64_PATH");  // NOLINT(concurrency-mt-unsafe)
  if (void* const library = path == nullptr ? nullptr : dlopen(path, RTLD_NOW))
    reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
  for (std::uint32_t id = 0; id < kDevices; ++id) {
    CUpti_ActivityDevice6 device{.kind = CUPTI_ACTIVITY_KIND_DEVICE};
    device.globalMemorySize = std::uint64_t{80} << 30U;
    device.numMultiprocessors = 108;
    device.id = id;
    std::memset(&device.uuid, static_cast<int>(0xA0 + id), sizeof device.uuid);
    device.name = "Stand-in GPU";
    device.isCudaVisible = 1;
    fake::emit(&device, sizeof device);
  }
}

void fake_play_call(const char* name, const FakeEvent* event) {
  const bool of_driver = std::strncmp(name, "cuda", 4) != 0;
  const CUpti_ActivityAPI call{
      .kind = of_driver ? CUPTI_ACTIVITY_KIND_DRIVER : CUPTI_ACTIVITY_KIND_RUNTIME,
      .cbid = fake::id_of_call(name),
      .start = static_cast<std::uint64_t>(event->begin + fake::kClockOffset),
      .end = static_cast<std::uint64_t>(event->end + fake::kClockOffset),
      .threadId = static_cast<std::uint32_t>(event->stream),
      .correlationId = static_cast<std::uint32_t>(event->correlation)};
  if (!fake::is_muted(call.cbid)) fake::emit(&call, sizeof call);
}

void fake_play_kernel(const char* name, const FakeEvent* event, const std::int32_t* shape) {
  emit_work(CUpti_ActivityKernel11{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                   .registersPerThread = static_cast<std::uint16_t>(shape[6]),
                                   .gridX = shape[0],
                                   .gridY = shape[1],
                                   .gridZ = shape[2],
                                   .blockX = shape[3],
                                   .blockY = shape[4],
                                   .blockZ = shape[5],
                                   .staticSharedMemory = 1024,
                                   .dynamicSharedMemory = 512,
                                   .name = lasting(name),
                                   .graphId = 5},
            *event);
}

void fake_play_copy(const FakeEvent* event, std::int64_t bytes, int direction, int from, int to) {
  const auto play = [&]<typename Record>(Record record) {
    record.copyKind = direction;
    record.srcKind = from;
    record.dstKind = to;
    record.bytes = bytes;
    emit_work(record, *event);
  };
  if (direction == CUPTI_ACTIVITY_MEMCPY_KIND_PTOP)
    return play(CUpti_ActivityMemcpyPtoP4{.kind = CUPTI_ACTIVITY_KIND_MEMCPY2});
  play(CUpti_ActivityMemcpy6{.kind = CUPTI_ACTIVITY_KIND_MEMCPY});
}

void fake_play_set(const FakeEvent* event, std::int64_t bytes, int memory) {
  emit_work(CUpti_ActivityMemset4{.kind = CUPTI_ACTIVITY_KIND_MEMSET,
                                  .bytes = static_cast<std::uint64_t>(bytes),
                                  .memoryKind = static_cast<std::uint16_t>(memory)},
            *event);
}

void fake_push(const char* name) { nvtxRangePushA(name); }
void fake_pop() { nvtxRangePop(); }

void fake_launch(const char* name, std::int64_t length) {
  make_call("cudaGetDevice");
  const std::uint32_t correlation = make_call("cudaLaunchKernel");
  const std::int64_t begin = std::max(now() + kLaunchLatency, busy_until.load());
  busy_until = begin + length;
  const FakeEvent event{begin, begin + length, 0, kStream, correlation};
  constexpr std::array<std::int32_t, 7> kShape{216, 1, 1, 128, 2, 1, 32};
  fake_play_kernel(name, &event, kShape.data());
}

void fake_synchronize() {
  const std::int64_t begin = now();
  const std::uint32_t correlation = make_call("cudaStreamSynchronize", busy_until);
  const CUpti_ActivitySynchronization2 wait{
      .kind = CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
      .type = CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE,
      .start = static_cast<std::uint64_t>(begin + fake::kClockOffset),
      .end = static_cast<std::uint64_t>(now() + fake::kClockOffset),
      .correlationId = correlation,
      .streamId = kStream};
  fake::emit(&wait, sizeof wait);
}

void fake_allocate(std::int64_t bytes) {
  const CUpti_ActivityMemory4 memory{
      .kind = CUPTI_ACTIVITY_KIND_MEMORY2,
      .memoryOperationType = bytes < 0 ? CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE
                                       : CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION,
      .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
      .correlationId = make_call(bytes < 0 ? "cudaFree" : "cudaMalloc"),
      .bytes = static_cast<std::uint64_t>(std::abs(bytes)),
      .timestamp = static_cast<std::uint64_t>(now() + fake::kClockOffset)};
  fake::emit(&memory, sizeof memory);
}

void fake_call(const char* name) { make_call(name); }
