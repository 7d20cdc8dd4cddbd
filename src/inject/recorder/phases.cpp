#include "inject/recorder/phases.h"

#include <bit>

#include "base/enum_map.h"
#include "inject/recorder/recorder.h"

namespace stoker::recorder {
namespace {

using wire::PhaseType;

constexpr std::uint32_t bit_of(PhaseType type) { return 1U << static_cast<unsigned>(type); }

constexpr std::uint32_t kUnlisted = bit_of(PhaseType::kGc) | bit_of(PhaseType::kCompile);

/// Reading the thread's CPU time is a system call, and only for these does it tell work from
/// waiting. Workers' CPU time is read from outside.
bool needs_cpu_time(const wire::Phase& phase) {
  if (phase.type == PhaseType::kFetch) return !phase.has(wire::kFetchFromWorkers);
  return phase.type == PhaseType::kLoaderStart || phase.type == PhaseType::kCheckpoint;
}

struct Begun {
  std::uint32_t types = 0;
  EnumMap<PhaseType, wire::Phase> phases;
};

thread_local Begun own_phases;
std::atomic<std::int64_t> last_gradient_ns{0};
std::atomic<bool> compiling{false};

}  // namespace

std::uint32_t open_phases() noexcept { return own_phases.types & ~kUnlisted; }

void begin_phase(const wire::Phase& phase) noexcept {
  Recorder* const recorder = current();
  if (recorder == nullptr) return;
  Begun& begun = own_phases;
  // The compiler runs modules to learn their graph.
  if (phase.type == PhaseType::kForward && (begun.types & bit_of(PhaseType::kCompile)) != 0) return;
  begun.types |= bit_of(phase.type);
  wire::Phase& own = begun.phases[phase.type] = phase;
  own.begin_ns = now_ns();
  if (needs_cpu_time(own)) own.cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
  if (phase.type == PhaseType::kLoaderStart) recorder->windows.on_epoch(own.subject, own.begin_ns);
  if (phase.type == PhaseType::kCheckpoint) recorder->windows.on_checkpoint(own.begin_ns);
  if (phase.type == PhaseType::kCompile) compiling = true;
}

void amend_phase(PhaseType type, std::uint8_t flags, std::uint64_t quantity) noexcept {
  wire::Phase& phase = own_phases.phases[type];
  phase.flags |= flags;
  phase.quantity = quantity;
}

void end_phase(PhaseType type) noexcept {
  Begun& begun = own_phases;
  if ((begun.types & bit_of(type)) == 0) return;
  begun.types &= ~bit_of(type);
  Recorder* const recorder = current();
  if (recorder == nullptr) return;

  wire::Phase& phase = begun.phases[type];
  if (needs_cpu_time(phase)) phase.cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) - phase.cpu_ns;
  const std::int64_t end_ns = now_ns();
  phase.duration_ns = end_ns - phase.begin_ns;
  phase.thread = thread_id();
  if (type == PhaseType::kCompile) compiling = false;
  if (const std::int64_t since = last_gradient_ns.load(std::memory_order_relaxed);
      type == PhaseType::kBackward && since > phase.begin_ns) {
    recorder->writer.add_phase({.type = PhaseType::kCommunication,
                                .thread = phase.thread,
                                .begin_ns = since,
                                .duration_ns = end_ns - since});
  }
  if (const std::uint64_t step = recorder->steps.add(phase)) {
    phase.flags |= wire::kEndsStep;
    recorder->windows.on_step(step, end_ns);
  }
  recorder->writer.add_phase(phase);
}

void end_phases_since(std::uint32_t outer) noexcept {
  for (std::uint32_t types = open_phases() & ~outer; types != 0; types &= types - 1)
    end_phase(static_cast<PhaseType>(std::countr_zero(types)));
}

void note_last_gradient() noexcept { last_gradient_ns.store(now_ns()); }

bool is_compiling() noexcept { return compiling.load(std::memory_order_relaxed); }

}  // namespace stoker::recorder
