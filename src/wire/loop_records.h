#pragma once

// Records of a process and its training loop.

#include <array>
#include <cstdint>
#include <map>
#include <string>

namespace stoker::wire {

/// The first record of a file.
struct Process {
  std::uint64_t pid = 0;
  std::int64_t clock_offset_ns = 0;  ///< Unix time minus the clock of the other records.
  std::string host;

  static void fields(auto& self, auto& io) {
    io.numbers(self.pid);
    io.offset(self.clock_offset_ns);
    io.texts(self.host);
  }
  friend bool operator==(const Process&, const Process&) = default;
};

enum class Scope : std::uint8_t { kProcess = 0, kLoader = 1, kSite = 2, kGpu = 3, kThread = 4 };

/// One setting of the process or of something in it. The last one holds.
struct Attribute {
  Scope scope = Scope::kProcess;
  std::uint32_t id = 0;
  std::string key;
  std::string value;

  static void fields(auto& self, auto& io) {
    io.numbers(self.scope, self.id);
    io.texts(self.key, self.value);
  }
  friend bool operator==(const Attribute&, const Attribute&) = default;
};

enum class PhaseType : std::uint8_t {
  kFetch = 0,
  kForward = 1,
  kBackward = 2,
  kOptimizer = 3,
  kCommunication = 4,
  kCheckpoint = 5,
  kGc = 6,
  kLoaderStart = 7,
  kCompile = 8,
  kDeclaredStep = 9,  ///< The instant of `stoker.step()`.
  kLast = kDeclaredStep,
};

// Each flag belongs to the phase that it is named after.
inline constexpr std::uint8_t kFetchExhausted = 1;
inline constexpr std::uint8_t kFetchWasReady = 2;
inline constexpr std::uint8_t kFetchFromWorkers = 4;
inline constexpr std::uint8_t kForwardNoGrad = 1;
inline constexpr std::uint8_t kForwardEvalMode = 2;
inline constexpr std::uint8_t kBackwardGradOnly = 1;
inline constexpr std::uint8_t kGcExplicit = 1;
inline constexpr std::uint8_t kLoaderStartNewLoader = 1;
inline constexpr std::uint8_t kCompileAgain = 1;
/// On any phase: by the recorder's own count, a step ended with it.
inline constexpr std::uint8_t kEndsStep = 64;

/// One timed call.
struct Phase {
  PhaseType type = PhaseType::kFetch;
  std::uint8_t flags = 0;
  std::uint32_t thread = 0;
  std::int64_t begin_ns = 0;
  std::int64_t duration_ns = 0;
  std::int64_t cpu_ns = 0;     ///< Of the calling thread, where it loads or saves.
  std::uint32_t subject = 0;   ///< Which loader, module or optimizer.
  std::uint32_t site = 0;      ///< Where it was called from; zero if not looked up.
  std::uint64_t quantity = 0;  ///< Samples in the batch, or bytes saved; zero if not known.

  [[nodiscard]] std::int64_t end_ns() const { return begin_ns + duration_ns; }
  [[nodiscard]] bool has(std::uint8_t flag) const { return (flags & flag) != 0; }

  static void fields(auto& self, auto& io) {
    io.numbers(self.type, self.flags, self.thread);
    io.time(self.begin_ns);
    io.lengths(self.duration_ns, self.cpu_ns);
    io.numbers(self.subject, self.site, self.quantity);
  }
  friend bool operator==(const Phase&, const Phase&) = default;
};

/// CPU time that a loader's workers used together over a stretch of wall time.
struct WorkerCpu {
  std::uint32_t loader = 0;
  std::int64_t cpu_ns = 0;
  std::int64_t wall_ns = 0;

  static void fields(auto& self, auto& io) {
    io.numbers(self.loader);
    io.lengths(self.cpu_ns, self.wall_ns);
  }
  friend bool operator==(const WorkerCpu&, const WorkerCpu&) = default;
};

/// A process that makes batches for a loader.
struct Worker {
  std::uint32_t loader = 0;
  std::uint32_t index = 0;
  std::uint32_t pid = 0;

  static void fields(auto& self, auto& io) { io.numbers(self.loader, self.index, self.pid); }
  friend bool operator==(const Worker&, const Worker&) = default;
};

/// Events lost since the last such record, because they came faster than they could be written.
struct Dropped {
  std::uint64_t count = 0;

  static void fields(auto& self, auto& io) { io.numbers(self.count); }
  friend bool operator==(const Dropped&, const Dropped&) = default;
};

/// The process closed its file, so nothing is missing from the end.
struct End {
  static void fields(auto& /*self*/, auto& /*io*/) {}
  friend bool operator==(const End&, const End&) = default;
};

/// Text that other records give by number. Zero is the empty text.
struct Name {
  std::uint32_t id = 0;
  std::string text;

  static void fields(auto& self, auto& io) {
    io.numbers(self.id);
    io.texts(self.text);
  }
  friend bool operator==(const Name&, const Name&) = default;
};

/// An NVTX range or one of `stoker.range`. A mark has no length.
struct Range {
  std::uint32_t thread = 0;
  std::uint32_t name = 0;
  std::int64_t begin_ns = 0;
  std::int64_t duration_ns = 0;

  static void fields(auto& self, auto& io) {
    io.numbers(self.thread, self.name);
    io.time(self.begin_ns);
    io.lengths(self.duration_ns);
  }
  friend bool operator==(const Range&, const Range&) = default;
};

/// Stands for the training thread's phases over a stretch of a long run.
struct Stretch {
  /// Fetch to gc as in `PhaseType`, and then evaluation.
  static constexpr std::size_t kEvaluation = 7;
  /// Step lengths are counted in classes, of which this many make a factor of two.
  static constexpr double kClassesPerDoubling = 64;

  std::int64_t begin_ns = 0;
  std::int64_t duration_ns = 0;
  std::uint64_t samples = 0;
  std::array<std::int64_t, kEvaluation + 1> spent_ns{};
  std::int64_t fetch_cpu_ns = 0;
  std::uint64_t batches = 0;
  std::map<std::uint32_t, std::uint32_t> steps;  ///< How many ended here, by class of length.

  static void fields(auto& self, auto& io) {
    io.time(self.begin_ns);
    io.lengths(self.duration_ns);
    io.numbers(self.samples);
    for (auto& spent : self.spent_ns) io.lengths(spent);
    io.lengths(self.fetch_cpu_ns);
    io.numbers(self.batches);
    io.counts(self.steps);
  }
  friend bool operator==(const Stretch&, const Stretch&) = default;
};

}  // namespace stoker::wire
