// CUPTI's activity interface, as its headers describe it.
//
// FAKE_CUPTI_FAULT makes it "refuse" the subscription, "hang" in a forced flush, or "drop" every
// hundredth record. With FAKE_CUPTI_WALKER, the path of a real libcupti, that library decides how
// large each record is and walks the buffers.

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <ctime>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "cupti_state.h"

namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value == nullptr ? "" : value;
}

struct Buffer {
  std::uint8_t* bytes = nullptr;
  std::size_t size = 0;
  std::size_t used = 0;
  std::vector<std::pair<std::size_t, std::uint64_t>> ends;  // Where each stands, and its value.
};

struct State {
  const std::string fault = variable("FAKE_CUPTI_FAULT");
  decltype(&cuptiActivityGetNextRecord) real_walker = nullptr;

  std::mutex mutex;
  CUpti_CallbackFunc callback = nullptr;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::set<CUpti_ActivityKind> kinds;
  std::set<CUpti_CallbackId> callbacks;
  std::set<CUpti_CallbackId> muted;
  std::map<CUpti_ActivityKind, std::size_t> sizes;
  std::map<std::string, CUpti_CallbackId> ids{
      {"cudaStreamSynchronize", CUPTI_RUNTIME_TRACE_CBID_cudaStreamSynchronize_v3020},
      {"cudaGetDevice", CUPTI_RUNTIME_TRACE_CBID_cudaGetDevice_v3020},
      {"cudaProfilerStart", CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStart_v4000},
      {"cudaProfilerStop", CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStop_v4000}};
  std::map<CUpti_CallbackId, std::string> names;
  bool system_thread_ids = false;
  bool zeroed = false;
  Buffer buffer;
  std::size_t records = 0;
  std::size_t dropped = 0;

  State() {
    const std::string path = variable("FAKE_CUPTI_WALKER");
    if (path.empty()) return;
    void* const real = dlopen(path.c_str(), RTLD_LAZY | RTLD_DEEPBIND);
    if (real == nullptr) std::abort();
    real_walker =
        reinterpret_cast<decltype(real_walker)>(dlsym(real, "cuptiActivityGetNextRecord"));
  }

  /// Ours are larger than the headers say, as a later version's are.
  std::size_t size_of(CUpti_ActivityKind kind, std::size_t declared) {
    std::size_t& size = sizes[kind];
    if (size != 0) return size;
    if (real_walker == nullptr) return size = declared + 8;
    std::vector<std::uint64_t> words(512, kind);
    auto* const bytes = reinterpret_cast<std::uint8_t*>(words.data());
    CUpti_Activity* record = nullptr;
    for (int i = 0; i < 2; ++i) {
      if (real_walker(bytes, 4096, &record) != CUPTI_SUCCESS) std::abort();
    }
    return size = reinterpret_cast<std::uint8_t*>(record) - bytes;
  }
};

State& state() {
  static auto* const only = new State;
  return *only;
}

std::uint64_t timestamp() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (now.tv_sec * 1'000'000'000LL) + now.tv_nsec + fake::kClockOffset;
}

CUptiResult locked(const auto& change) {
  const std::scoped_lock lock{state().mutex};
  change(state());
  return CUPTI_SUCCESS;
}

void deliver(const Buffer& buffer) {
  if (buffer.bytes != nullptr) state().complete(nullptr, 0, buffer.bytes, buffer.size, buffer.used);
}

}  // namespace

void fake::emit(const void* record, std::size_t size, std::size_t end_offset, std::uint64_t end) {
  Buffer full;
  locked([&](State& s) {
    const CUpti_ActivityKind kind = static_cast<const CUpti_Activity*>(record)->kind;
    if (!s.kinds.contains(kind)) return;
    if (s.fault == "drop" && ++s.records % 100 == 0) return static_cast<void>(++s.dropped);
    const std::size_t stored = s.size_of(kind, size);
    if (s.buffer.used + stored > s.buffer.size) {
      full = std::exchange(s.buffer, {});
      std::size_t most = 0;
      s.request(&s.buffer.bytes, &s.buffer.size, &most);
      if (reinterpret_cast<std::uintptr_t>(s.buffer.bytes) % 8 != 0) std::abort();
      if (s.zeroed && s.buffer.bytes[0] != 0) std::abort();
    }
    std::memcpy(s.buffer.bytes + s.buffer.used, record, std::min(size, stored));
    if (end != 0) s.buffer.ends.emplace_back(s.buffer.used + end_offset, end);
    s.buffer.used += stored;
  });
  deliver(full);
}

void fake::call_back(CUpti_CallbackId id, std::uint32_t correlation) {
  CUpti_CallbackFunc callback = nullptr;
  locked([&](State& s) { callback = s.callbacks.contains(id) ? s.callback : nullptr; });
  for (const CUpti_ApiCallbackSite site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
    const CUpti_CallbackData data{.callbackSite = site, .correlationId = correlation};
    if (callback != nullptr) callback(nullptr, CUPTI_CB_DOMAIN_RUNTIME_API, id, &data);
  }
}

bool fake::is_muted(CUpti_CallbackId id) {
  const std::scoped_lock lock{state().mutex};
  return state().muted.contains(id);
}

std::uint32_t fake::thread_id() {
  const std::scoped_lock lock{state().mutex};
  return state().system_thread_ids ? gettid() : static_cast<std::uint32_t>(pthread_self());
}

CUpti_CallbackId fake::id_of_call(const char* name) {
  const std::scoped_lock lock{state().mutex};
  const CUpti_CallbackId id =
      state().ids.try_emplace(name, 10'000 + state().ids.size()).first->second;
  state().names.try_emplace(id, std::string{name} + "_v3020");
  return id;
}

// NOLINTBEGIN(readability-*-naming, readability-inconsistent-*): the declarations are NVIDIA's.
extern "C" {

/// Whether a second client would find CUPTI as if there had been no first.
bool fake_cupti_is_free() {
  const std::scoped_lock lock{state().mutex};
  const State& s = state();
  return s.callback == nullptr && s.kinds.empty() && !s.zeroed && !s.system_thread_ids &&
         s.buffer.bytes == nullptr;
}

CUptiResult cuptiGetVersion(std::uint32_t* version) {
  *version = CUPTI_API_VERSION;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** text) {
  *text = "a stand-in's error";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(std::uint64_t* time) {
  *time = timestamp();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*handle*/, CUpti_CallbackFunc callback,
                           void* /*user*/) {
  if (state().fault == "refuse") return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  return locked([&](State& s) { s.callback = callback; });
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) {
  return locked([](State& s) { s.callback = nullptr; });
}

CUptiResult cuptiEnableCallback(std::uint32_t enable, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  return locked([&](State& s) {
    if (domain != CUPTI_CB_DOMAIN_RUNTIME_API) return;
    s.callbacks.erase(id);
    if (enable != 0) s.callbacks.insert(id);
  });
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain /*domain*/, std::uint32_t id,
                                 const char** name) {
  return locked([&](State& s) { *name = s.names[id].c_str(); });
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
  return locked(
      [&](State& s) { s.system_thread_ids = type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM; });
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, std::size_t* /*size*/,
                                      void* value) {
  return locked([&](State& s) {
    if (attribute == CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER)
      s.zeroed = *static_cast<std::uint8_t*>(value) != 0;
  });
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  return locked([&](State& s) {
    s.request = request;
    s.complete = complete;
  });
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_KERNEL) std::abort();  // It would make kernels run one at a time.
  return locked([&](State& s) {
    s.kinds.insert(kind);
    if (kind == CUPTI_ACTIVITY_KIND_RUNTIME) s.muted.clear();
  });
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  return locked([&](State& s) { s.kinds.erase(kind); });
}

CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId id, std::uint8_t enable) {
  return locked([&](State& s) {
    if (enable == 0) s.muted.insert(id);
  });
}

CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId /*id*/, std::uint8_t /*enable*/) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t flag) {
  const bool forced = flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED;
  while (forced && state().fault == "hang") pause();
  Buffer buffer;
  locked([&](State& s) {
    for (const auto& [offset, end] : s.buffer.ends) {
      if (end <= timestamp()) continue;
      if (!forced) return;
      std::memset(s.buffer.bytes + offset, 0, sizeof end);
    }
    buffer = std::exchange(s.buffer, {});
  });
  deliver(buffer);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t size,
                                       CUpti_Activity** record) {
  if (state().real_walker != nullptr) return state().real_walker(buffer, size, record);
  const std::scoped_lock lock{state().mutex};
  std::uint8_t* const next = *record == nullptr ? buffer
                                                : reinterpret_cast<std::uint8_t*>(*record) +
                                                      state().sizes[(*record)->kind];
  if (next >= buffer + size) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, std::uint32_t /*stream*/,
                                              std::size_t* dropped) {
  return locked([&](State& s) { *dropped = std::exchange(s.dropped, 0); });
}
}
// NOLINTEND(readability-*-naming, readability-inconsistent-*)
