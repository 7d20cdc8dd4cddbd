// Calls every entry of the recorder from several threads at once, and closes it under them. Run it
// with STOKER_RECORDING set to a folder.

#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#include "gpu.h"
#include "inject/entry/hooks.h"
#include "inject/python/layout.h"
#include "inject/python/sampler.h"
#include "inject/recorder/phases.h"

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
extern "C" int InitializeInjection() noexcept;
extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t) noexcept;
// NOLINTEND(readability-identifier-naming)

namespace {

using namespace stoker;
using namespace std::chrono_literals;

/// The memory of a Python 3.13 thread that stands at line 7 of `loop` in train.py.
struct Interpreter {
  using Object = std::array<char, 256>;
  alignas(8) Object thread{}, frame{}, code{}, file{}, name{}, lines{};

  static void put(Object& object, std::size_t at, std::uint64_t value) {
    std::memcpy(&object[at], &value, sizeof value);
  }
  static void put(Object& object, std::size_t at, const void* target) {
    put(object, at, reinterpret_cast<std::uintptr_t>(target));
  }

  Interpreter() {
    const recorder::Layout& layout = recorder::layout_of(13);
    const auto fill_text = [&](Object& object, std::string_view text) {
      put(object, 16, text.size());
      put(object, 32, 0b1100100);
      text.copy(&object[layout.ascii_characters], text.size());
    };
    fill_text(file, "train.py");
    fill_text(name, "loop");
    put(thread, layout.frame_in_thread, &frame);
    put(frame, layout.frame_code, &code);
    put(frame, layout.frame_instruction, &code[layout.code_instructions]);
    put(code, layout.code_file, &file);
    put(code, layout.code_name, &name);
    put(code, layout.code_lines, &lines);
    put(code, layout.code_first_line, 7);
  }
};

Interpreter interpreter;  // NOLINT(*-throwing-static-initialization)

void train(const std::atomic<bool>& done, std::uint32_t number) {
  using wire::PhaseType;
  if (recorder::Sampler* const sampler = recorder::Sampler::running())
    sampler->watch_this_thread(recorder::own_thread_state());
  for (std::uint32_t step = 0; !done; ++step) {
    nvtxRangePushA(("step " + std::to_string(step % 300)).c_str());
    const nvtxRangeId_t range = nvtxRangeStartA("overlapping");
    for (const PhaseType type :
         {step % 50 == 0 ? PhaseType::kLoaderStart : PhaseType::kFetch, PhaseType::kForward,
          PhaseType::kBackward, step % 70 == 0 ? PhaseType::kCheckpoint : PhaseType::kCompile,
          PhaseType::kOptimizer}) {
      recorder::begin_phase({.type = type, .subject = number});
      fake_launch("kernel", 1000);
      stoker_last_gradient();
      recorder::end_phase(type);
    }
    fake_synchronize();
    stoker_metric(-1, "loss", "", step);
    if (step % 50 == 0) stoker_worker(number, 0, static_cast<std::uint32_t>(getpid()));
    nvtxRangeEnd(range);
    nvtxRangePop();
  }
}

}  // namespace

void* PyGILState_GetThisThreadState() { return &interpreter.thread; }

int main() {
  InitializeInjectionNvtx2_fnptr = InitializeInjectionNvtx2;  // Where no variable names a library.
  nvtxMarkA("NVTX's own start is not made for ThreadSanitizer, so it happens on one thread");
  InitializeInjection();
  stoker_publish_thread();
  stoker_sample_stacks(13, "train.py", "loop", 7);
  if (recorder::Sampler::running() == nullptr)
    return std::puts("the recorder or its sampler did not start");

  std::atomic<bool> done{false};
  std::vector<std::jthread> threads;
  for (const std::uint32_t number : {1, 2, 3}) threads.emplace_back(train, std::cref(done), number);
  std::this_thread::sleep_for(2s);
  threads.emplace_back(stoker_step_aside);
  stoker_close();
  std::this_thread::sleep_for(100ms);
  done = true;
}
