#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <tuple>
#include <vector>

#include "inject/python/stack_reader.h"
#include "inject/recorder/recorder.h"

namespace stoker::recorder {

/// Samples the Python stacks of the loop's threads and of the loaders' workers, from a thread of
/// its own, until the recorder closes. Like the recorder it is never destroyed.
class Sampler {
 public:
  /// Starts it, if the calling thread's stack reads as `expected` says. Otherwise stacks are
  /// unknown.
  static bool start(Recorder& recorder, int minor_version, Address thread_state,
                    SourceLine expected);
  /// Null if there is none in this process.
  static Sampler* running();

  /// From now until the calling thread ends.
  void watch_this_thread(Address thread_state);
  /// The first worker of a loader replaces those that it had.
  void watch_worker(const wire::Worker& worker);
  /// The frame that the calling thread is in; zero if it is not known.
  std::uint32_t frame_here(Address thread_state);

 private:
  struct Worker {
    wire::Worker identity;
    std::unique_ptr<StackReader> reader;
    Address thread_state = 0;
    std::int64_t look_again_ns = 0;
    int looks = 0;
    int failures = 0;
  };

  Sampler(Recorder& recorder, const Layout& layout);

  void run();
  void sample_threads(std::int64_t weight_ns);
  void sample_worker(std::int64_t at_ns, std::int64_t weight_ns);
  std::uint32_t frame_of(std::span<const SourceLine> lines);
  static void forget_this_thread(void* sampler);

  Recorder* recorder_;
  const Layout* layout_;

  // The job's threads take the first lock only to say what to sample, so they wait for no read.
  std::mutex watched_mutex_;
  std::map<std::uint32_t, Address> threads_;
  std::vector<wire::Worker> new_workers_;

  std::mutex reading_mutex_;
  StackReader own_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t, std::uint32_t>, std::uint32_t>
      frames_;

  std::vector<Worker> workers_;  // These are the sampling thread's alone.
  std::size_t next_worker_ = 0;
};

}  // namespace stoker::recorder
