#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>

#include "inject/cuda/buffer_pool.h"
#include "inject/cuda/cupti_library.h"
#include "inject/recorder/recorder.h"

namespace stoker::recorder {

/// Traces CUDA through CUPTI's activity interface, in the windows that the recorder's plan wants.
/// A thread of ours switches it and flushes, so a CUPTI that blocks holds up no thread of the job.
/// Like the recorder it is never destroyed.
class Tracer {
 public:
  /// From inside `cuInit`. If it cannot start, it warns once and notes why.
  static void start(Recorder& recorder);
  /// CUPTI serves one client, so this hands it over for good, as it was before we came.
  static void step_aside();

 private:
  Tracer(Recorder& recorder, Cupti cupti) : recorder_(&recorder), cupti_(std::move(cupti)) {}

  /// Why it cannot; empty if it has.
  std::string subscribe();
  void run();
  void wake();
  [[nodiscard]] wire::Occasion wanted() const;
  void switch_to(wire::Occasion occasion);
  CUptiResult enable_kinds(bool on) const;
  void follow_clock();
  void release(bool for_another);
  void stop(bool for_another);

  void take_buffer(std::uint8_t* bytes, std::size_t size);
  void on_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData& call);

  Recorder* recorder_;
  Cupti cupti_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  BufferPool buffers_;
  std::atomic<std::int64_t> clock_offset_ns_{0};
  std::atomic<std::int64_t> checked_for_loss_ns_{0};
  std::atomic<bool> requested_{false};
  std::atomic<bool> stopping_{false};
  std::atomic<bool> for_another_{false};

  std::mutex switch_mutex_;  // Held across calls to CUPTI, so its buffer callbacks never take it.
  bool tracing_ = false;
  bool failed_ = false;

  std::mutex mutex_;  // Guards the next two.
  bool woken_ = false;
  bool stopped_ = false;
  std::condition_variable changed_;
};

}  // namespace stoker::recorder
