#pragma once

// What a recording's event files hold. docs/recording-format.md gives the bytes; every number
// here is stored, so none may change its meaning.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

namespace stoker::wire {

inline constexpr std::uint32_t kFormatVersion = 1;
inline constexpr std::string_view kFileMagic = "STOKEREV";
inline constexpr std::string_view kChunkMagic = "CHNK";
inline constexpr std::string_view kEventFileExtension = ".events";
inline constexpr std::size_t kFileHeaderBytes = 12;
inline constexpr std::size_t kChunkHeaderBytes = 12;
inline constexpr std::size_t kMaxChunkBytes = std::size_t{16} << 20U;

enum class RecordType : std::uint8_t {
  kProcess = 1,
  kAttribute = 2,
  kPhase = 3,
  kWorkerCpu = 4,
  kDropped = 5,
  kEnd = 6,
};

/// The first record of a file.
struct Process {
  std::uint64_t pid = 0;
  std::int64_t clock_offset_ns = 0;  ///< Unix time minus the clock of the other records.
  std::string host;
  friend bool operator==(const Process&, const Process&) = default;
};

enum class Scope : std::uint8_t { kProcess = 0, kLoader = 1, kSite = 2 };

/// One setting of the process, of a DataLoader or of a place in the source. The last one holds.
struct Attribute {
  Scope scope = Scope::kProcess;
  std::uint32_t id = 0;
  std::string key;
  std::string value;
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
  kLast = kLoaderStart,
};

// Each flag belongs to the phase that it is named after.
inline constexpr std::uint8_t kFetchExhausted = 1;
inline constexpr std::uint8_t kFetchWasReady = 2;
inline constexpr std::uint8_t kForwardNoGrad = 1;
inline constexpr std::uint8_t kForwardEvalMode = 2;
inline constexpr std::uint8_t kBackwardGradOnly = 1;
inline constexpr std::uint8_t kGcExplicit = 1;
inline constexpr std::uint8_t kLoaderStartNewLoader = 1;

/// One timed call.
struct Phase {
  PhaseType type = PhaseType::kFetch;
  std::uint8_t flags = 0;
  std::uint32_t thread = 0;
  std::int64_t begin_ns = 0;
  std::int64_t duration_ns = 0;
  std::int64_t cpu_ns = 0;     ///< Of the calling thread.
  std::uint32_t subject = 0;   ///< Which loader, module or optimizer.
  std::uint32_t site = 0;      ///< Where it was called from; zero if not looked up.
  std::uint64_t quantity = 0;  ///< Samples in the batch, or bytes saved; zero if not known.
  friend bool operator==(const Phase&, const Phase&) = default;
};

/// CPU time that a loader's workers used together over a stretch of wall time.
struct WorkerCpu {
  std::uint32_t loader = 0;
  std::int64_t cpu_ns = 0;
  std::int64_t wall_ns = 0;
  friend bool operator==(const WorkerCpu&, const WorkerCpu&) = default;
};

/// Phases lost since the last such record, because they came faster than they could be written.
struct Dropped {
  std::uint64_t count = 0;
  friend bool operator==(const Dropped&, const Dropped&) = default;
};

/// The process closed its file, so nothing is missing from the end.
struct End {
  friend bool operator==(const End&, const End&) = default;
};

using Record = std::variant<Process, Attribute, Phase, WorkerCpu, Dropped, End>;

}  // namespace stoker::wire
