#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "inject/recorder/event_queue.h"
#include "inject/recorder/phase_filter.h"
#include "wire/encoder.h"

namespace stoker::recorder {

/// Writes one process's event file from a thread of its own, so that the job never waits for a
/// disk. What it holds meanwhile is bounded, and what it has no room for is counted.
class Writer {
 public:
  /// With `everything`, no phase is summed and no range left out, however long the run.
  Writer(std::string folder, bool everything);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  Writer(Writer&&) = delete;
  Writer& operator=(Writer&&) = delete;
  ~Writer();

  /// These two take no lock, and make one system call in thousands of events.
  void add_phase(const wire::Phase& phase) { enqueue(phases_, phase, dropped_); }
  void add_range(const wire::Range& range) { enqueue(ranges_, range, ranges_left_out_); }

  /// For records that come seldom, or from a thread of ours.
  void add(wire::Record record);
  /// False if there is no room for them.
  bool add_chunks(std::string_view chunks);

  /// Writes what is left and ends the file. Gives up on a disk that does not answer.
  void close();

 private:
  /// An eighth of a queue, so that a burst does not fill one while the writer sleeps.
  static constexpr std::uint64_t kEventsBetweenCalls = 8192;

  template <typename Event>
  void enqueue(EventQueue<Event>& queue, const Event& event, std::atomic<std::uint64_t>& refused) {
    if (!queue.push(event)) {
      refused.fetch_add(1, std::memory_order_relaxed);
    } else if (queue.taken() % kEventsBetweenCalls == 0) {
      called_ = true;
      changed_.notify_all();
    }
  }
  void run();
  void drain(PhaseFilter& filter, wire::ChunkEncoder& encoder, Traced traced);

  std::string folder_;
  bool everything_;
  EventQueue<wire::Phase> phases_;
  EventQueue<wire::Range> ranges_;
  std::atomic<std::uint64_t> dropped_{0};
  std::atomic<std::uint64_t> ranges_left_out_{0};
  std::atomic<bool> called_{false};
  Allowance ranges_anywhere_{1e6, 1};
  Allowance ranges_in_windows_{1e6, 4};

  std::mutex mutex_;  // Guards the next five. Never held across a write.
  std::vector<wire::Record> records_;
  std::string chunks_;
  Traced traced_;
  bool closing_ = false;
  bool stopped_ = false;
  std::condition_variable changed_;
  std::thread thread_;
};

}  // namespace stoker::recorder
