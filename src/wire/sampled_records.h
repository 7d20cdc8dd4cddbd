#pragma once

// Records of what is sampled: Python's stacks, and values over time.

#include <cstdint>
#include <string>

namespace stoker::wire {

/// A line of Python, with all that called it. Frames are numbered from 1, callers first.
struct Frame {
  std::uint32_t id = 0;
  std::uint32_t caller = 0;
  std::uint32_t file = 0;  ///< This and the next are names.
  std::uint32_t function = 0;
  std::uint32_t line = 0;

  static void fields(auto& self, auto& io) {
    io.numbers(self.id, self.caller, self.file, self.function, self.line);
  }
  friend bool operator==(const Frame&, const Frame&) = default;
};

struct StackSample {
  std::uint32_t thread = 0;
  std::uint32_t loader = 0;  ///< If not zero, the thread is one of this loader's workers.
  std::uint32_t frame = 0;
  std::int64_t at_ns = 0;
  std::int64_t weight_ns = 0;  ///< The time that it stands for.

  static void fields(auto& self, auto& io) {
    io.numbers(self.thread, self.loader, self.frame);
    io.time(self.at_ns);
    io.lengths(self.weight_ns);
  }
  friend bool operator==(const StackSample&, const StackSample&) = default;
};

/// Where a blocking call to CUDA was made from.
struct CallSite {
  std::uint32_t correlation = 0;
  std::uint32_t frame = 0;

  static void fields(auto& self, auto& io) { io.numbers(self.correlation, self.frame); }
  friend bool operator==(const CallSite&, const CallSite&) = default;
};

enum class Owner : std::uint8_t {
  kHost = 0,
  kJob = 1,      ///< All of its processes on one host.
  kProcess = 2,  ///< `owner_id` is the process id.
  kGpu = 3,      ///< `owner_id` is CUDA's index or, with a `uuid`, NVML's.
  kUser = 4,     ///< From `stoker.metric`.
};

/// What the readings with this id are of.
struct Series {
  std::uint32_t id = 0;
  Owner owner = Owner::kHost;
  std::uint32_t owner_id = 0;
  std::string name;
  std::string unit;
  std::string uuid;

  static void fields(auto& self, auto& io) {
    io.numbers(self.id, self.owner, self.owner_id);
    io.texts(self.name, self.unit, self.uuid);
  }
  friend bool operator==(const Series&, const Series&) = default;
};

struct Reading {
  std::uint32_t series = 0;
  std::int64_t at_ns = 0;
  double value = 0;

  static void fields(auto& self, auto& io) {
    io.numbers(self.series);
    io.time(self.at_ns);
    io.real(self.value);
  }
  friend bool operator==(const Reading&, const Reading&) = default;
};

}  // namespace stoker::wire
