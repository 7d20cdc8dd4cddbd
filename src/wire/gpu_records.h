#pragma once

// Records of what CUDA did. Their `name` is a `Name`'s id, and `correlation` joins a call to what
// came of it.

#include <array>
#include <cstdint>

namespace stoker::wire {

/// To CUDA's runtime or driver.
struct Call {
  std::uint32_t thread = 0;
  std::uint32_t name = 0;
  std::uint32_t correlation = 0;
  std::int64_t begin_ns = 0;
  std::int64_t duration_ns = 0;

  static void fields(auto& self, auto& io) {
    io.numbers(self.thread, self.name, self.correlation);
    io.time(self.begin_ns);
    io.lengths(self.duration_ns);
  }
  friend bool operator==(const Call&, const Call&) = default;
};

enum class WorkType : std::uint8_t { kKernel = 0, kCopy = 1, kSet = 2 };

struct GpuWork {
  WorkType type = WorkType::kKernel;
  std::uint32_t device = 0;
  std::uint32_t stream = 0;
  std::uint32_t name = 0;
  std::uint32_t correlation = 0;
  std::int64_t begin_ns = 0;  ///< Zero if the time was lost.
  std::int64_t duration_ns = 0;
  std::uint32_t graph = 0;  ///< Zero outside a CUDA graph.
  std::uint64_t bytes = 0;
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::uint32_t registers = 0;     ///< Of a thread.
  std::uint32_t shared_bytes = 0;  ///< Of a block.
  std::uint32_t local_bytes = 0;   ///< Of a thread.

  static void fields(auto& self, auto& io) {
    io.numbers(self.type, self.device, self.stream, self.name, self.correlation);
    io.time(self.begin_ns);
    io.lengths(self.duration_ns);
    io.numbers(self.graph, self.bytes);
    if (self.type != WorkType::kKernel) return;
    io.numbers(self.grid[0], self.grid[1], self.grid[2], self.block[0], self.block[1],
               self.block[2], self.registers, self.shared_bytes, self.local_bytes);
  }
  friend bool operator==(const GpuWork&, const GpuWork&) = default;
};

/// A wait as the driver saw it.
struct GpuSync {
  std::uint32_t name = 0;
  std::uint32_t correlation = 0;
  std::int64_t begin_ns = 0;
  std::int64_t duration_ns = 0;
  std::uint32_t stream = 0;
  std::uint32_t event = 0;

  static void fields(auto& self, auto& io) {
    io.numbers(self.name, self.correlation);
    io.time(self.begin_ns);
    io.lengths(self.duration_ns);
    io.numbers(self.stream, self.event);
  }
  friend bool operator==(const GpuSync&, const GpuSync&) = default;
};

/// Of a GPU's memory.
struct Allocation {
  std::uint32_t device = 0;
  std::uint32_t correlation = 0;
  std::int64_t at_ns = 0;
  std::int64_t bytes = 0;  ///< Negative if they were freed.

  static void fields(auto& self, auto& io) {
    io.numbers(self.device, self.correlation);
    io.time(self.at_ns);
    io.offset(self.bytes);
  }
  friend bool operator==(const Allocation&, const Allocation&) = default;
};

/// Why the GPU is being traced.
enum class Occasion : std::uint8_t {
  kNone = 0,
  kStart = 1,
  kSchedule = 2,
  kEpoch = 3,
  kCheckpoint = 4,
  kRequest = 5,
};

/// Tracing began, or with `kNone` it ended.
struct WindowEdge {
  Occasion occasion = Occasion::kNone;
  std::int64_t at_ns = 0;

  static void fields(auto& self, auto& io) {
    io.numbers(self.occasion);
    io.time(self.at_ns);
  }
  friend bool operator==(const WindowEdge&, const WindowEdge&) = default;
};

/// Records that CUPTI or the recorder had no room for, and when they can have happened.
struct GpuLoss {
  std::uint64_t count = 0;
  std::int64_t begin_ns = 0;
  std::int64_t duration_ns = 0;

  static void fields(auto& self, auto& io) {
    io.numbers(self.count);
    io.time(self.begin_ns);
    io.lengths(self.duration_ns);
  }
  friend bool operator==(const GpuLoss&, const GpuLoss&) = default;
};

}  // namespace stoker::wire
