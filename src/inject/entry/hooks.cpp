#include "inject/entry/hooks.h"

#include <array>
#include <cwchar>

#include "inject/cuda/tracer.h"
#include "inject/python/main_thread.h"
#include "inject/python/sampler.h"
#include "inject/recorder/allowance.h"
#include "inject/recorder/phases.h"
#include "inject/recorder/ranges.h"

namespace {

using namespace stoker;
using namespace stoker::recorder;

thread_local int gc_site = -1;
thread_local const Recorder* watched_for = nullptr;
// Apart from NVTX's stacks, so that neither can pop the other's.
constexpr char kOwnDomain = 0;

// A loop that starts its workers again for every batch would write these without end.
Allowance worker_records{20'000, 0.5};
std::mutex worker_records_mutex;

void add_worker_record(Recorder& recorder, const wire::Record& record) {
  // Only tried, since a fork may have copied it while it was held.
  const std::unique_lock lock{worker_records_mutex, std::try_to_lock};
  if (lock && worker_records.take(1, now_ns())) recorder.writer.add(record);
}

/// Threads that only run forward are `DataParallel`'s, which come and go in every step.
void watch_thread_of(wire::PhaseType type) {
  if (watched_for == current() || type == wire::PhaseType::kForward) return;
  watched_for = current();
  with(current(), [](Recorder&) {
    if (Sampler* const sampler = Sampler::running()) sampler->watch_this_thread(own_thread_state());
  });
}

using Numbers = std::array<std::uint64_t, 5>;

wire::PhaseType type_of(std::uint64_t number) {
  return std::min(static_cast<wire::PhaseType>(number), wire::PhaseType::kLast);
}

long open_builtin(const Numbers& /*numbers*/) { return open_phases(); }

long begin_builtin(const Numbers& numbers) {
  watch_thread_of(type_of(numbers[0]));
  begin_phase({.type = type_of(numbers[0]),
               .flags = static_cast<std::uint8_t>(numbers[1]),
               .subject = static_cast<std::uint32_t>(numbers[2]),
               .site = static_cast<std::uint32_t>(numbers[3]),
               .quantity = numbers[4]});
  return 0;
}

long amend_builtin(const Numbers& numbers) {
  amend_phase(type_of(numbers[0]), static_cast<std::uint8_t>(numbers[1]), numbers[2]);
  return 0;
}

long end_since_builtin(const Numbers& numbers) {
  end_phases_since(static_cast<std::uint32_t>(numbers[0]));
  return 0;
}

template <long (*Function)(const Numbers&)>
PyObject* call(PyObject* /*self*/, PyObject* const* arguments, std::ptrdiff_t count) noexcept {
  Numbers numbers{};
  for (std::ptrdiff_t i = 0; i < std::min(count, std::ssize(numbers)); ++i) {
    numbers[i] = PyLong_AsUnsignedLongMask(arguments[i]);
    if (numbers[i] == ~std::uint64_t{0} && PyErr_Occurred() != nullptr) return nullptr;
  }
  return PyLong_FromLong(Function(numbers));
}

std::array<PyMethodDef, 4> builtins{{{"open_phases", call<open_builtin>, kFastCall},
                                     {"begin", call<begin_builtin>, kFastCall},
                                     {"amend", call<amend_builtin>, kFastCall},
                                     {"end_since", call<end_since_builtin>, kFastCall}}};

}  // namespace

void stoker_open() noexcept { recorder::open(); }
void stoker_close() noexcept { recorder::close(); }
void stoker_fail(const char* reason) noexcept { fail(reason); }

void stoker_attribute(int scope, std::uint32_t id, const char* key, const char* value) noexcept {
  with(current(), [&](Recorder& recorder) {
    recorder.writer.add(wire::Attribute{static_cast<wire::Scope>(scope), id, key, value});
  });
}

PyObject* stoker_builtin(unsigned index) noexcept {
  return PyCFunction_NewEx(&builtins[index % builtins.size()], nullptr, nullptr);
}

void stoker_end(int type) noexcept { end_phase(type_of(static_cast<std::uint64_t>(type))); }
void stoker_last_gradient() noexcept { note_last_gradient(); }

void stoker_gc(const wchar_t* edge, void* /*info*/) noexcept {
  if (std::wcscmp(edge, L"start") != 0) return end_phase(wire::PhaseType::kGc);
  begin_phase({.type = wire::PhaseType::kGc,
               .flags = gc_site < 0 ? std::uint8_t{0} : wire::kGcExplicit,
               .site = static_cast<std::uint32_t>(std::max(gc_site, 0))});
}

void stoker_gc_site(int site) noexcept { gc_site = site; }

std::int64_t stoker_process_cpu_ns(int pid) noexcept {
  clockid_t clock{};
  return clock_getcpuclockid(pid, &clock) == 0 ? read_clock(clock) : -1;
}

void stoker_worker_cpu(std::uint32_t loader, std::int64_t cpu_ns, std::int64_t wall_ns) noexcept {
  with(current(), [&](Recorder& recorder) {
    add_worker_record(recorder, wire::WorkerCpu{loader, cpu_ns, wall_ns});
  });
}

void stoker_worker(std::uint32_t loader, std::uint32_t index, std::uint32_t pid) noexcept {
  with(current(), [&](Recorder& recorder) {
    add_worker_record(recorder, wire::Worker{loader, index, pid});
    if (Sampler* const sampler = Sampler::running()) sampler->watch_worker({loader, index, pid});
  });
}

void stoker_sample_stacks(int minor_version, const char* file, const char* function,
                          std::uint32_t line) noexcept {
  with(current(), [&](Recorder& recorder) {
    const SourceLine expected{recorder.names.id_of_code(file), recorder.names.id_of_code(function),
                              line};
    const bool started = Sampler::start(recorder, minor_version, own_thread_state(), expected);
    recorder.describe("stacks", started ? "1" : "0");
    if (started) Sampler::running()->watch_this_thread(own_thread_state());
  });
}

void stoker_publish_thread() noexcept { publish_main_thread(own_thread_state()); }

void stoker_push(const char* name) noexcept {
  with(current(),
       [&](Recorder& recorder) { push_range(&kOwnDomain, recorder.names.intern(name).id); });
}

void stoker_pop() noexcept {
  if (Recorder* const recorder = current()) pop_range(*recorder, &kOwnDomain);
}

void stoker_metric(int gpu, const char* name, const char* unit, double value) noexcept {
  with(current(), [&](Recorder& recorder) {
    recorder.metrics.add({.owner = gpu < 0 ? wire::Owner::kUser : wire::Owner::kGpu,
                          .owner_id = static_cast<std::uint32_t>(std::max(gpu, 0)),
                          .name = name,
                          .unit = unit},
                         now_ns(), value);
  });
}

void stoker_step_aside() noexcept {
  try {
    Tracer::step_aside();
  } catch (const std::exception& error) {
    fail(error.what());
  }
}
