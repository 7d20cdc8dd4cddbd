#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "inject/recorder/event_queue.h"
#include "wire/encoder.h"

namespace stoker::recorder {

/// Tells the user that recording has stopped, once for all the processes of a recording.
void warn_once(const std::string& folder, std::string_view reason);

/// Writes one process's event file from a thread of its own, so that the job never waits for a
/// disk.
class Writer {
 public:
  explicit Writer(std::string folder);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  Writer(Writer&&) = delete;
  Writer& operator=(Writer&&) = delete;
  ~Writer();

  /// Takes no lock and makes no system call.
  void add_phase(const wire::Phase& phase) {
    if (!phases_.push(phase)) dropped_.fetch_add(1, std::memory_order_relaxed);
  }
  /// For the few records that are not phases.
  void add(wire::Record record);

  /// Writes what is left and ends the file. Gives up on a disk that does not answer.
  void close();

 private:
  void run();
  /// Zero, or the `errno` of the failure.
  int append(std::string_view bytes);

  std::string folder_;
  std::string path_;  // Empty until the file exists.
  std::string host_;
  EventQueue<wire::Phase> phases_;
  std::atomic<std::uint64_t> dropped_{0};

  std::mutex mutex_;  // Guards the next three. Never held across a write.
  std::vector<wire::Record> records_;
  bool closing_ = false;
  bool stopped_ = false;
  std::condition_variable changed_;
  std::thread thread_;
};

}  // namespace stoker::recorder
