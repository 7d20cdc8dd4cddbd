#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/string_table.h"
#include "base/time.h"

namespace stoker {

enum class GpuOpKind : std::uint8_t { kKernel, kCopy, kMemset, kLast = kMemset };

/// Finds a runtime call: `Rank::threads[thread].calls[index]`.
struct CallRef {
  static constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

  std::uint32_t thread = kNone;
  std::uint32_t index = 0;

  explicit operator bool() const { return thread != kNone; }
};

/// What many GPU operations share. Zero means that the input does not say.
struct GpuDetail {
  std::int64_t bytes = 0;  ///< Copied, set, or given to a collective.
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::uint32_t registers = 0;
  std::uint32_t shared_bytes = 0;  ///< Of a block.
  std::uint32_t graph = 0;         ///< The CUDA graph that it is a part of.
  std::uint32_t occupancy_percent = 0;
  NameId collective = 0;
  NameId group = 0;  ///< The collective's process group.

  friend bool operator==(const GpuDetail&, const GpuDetail&) = default;
};

/// Stores each distinct detail once. Zero is the one that says nothing.
class GpuDetails {
 public:
  GpuDetails() { intern({}); }

  std::uint32_t intern(const GpuDetail& detail);
  const GpuDetail& operator[](std::uint32_t id) const { return details_[id]; }

 private:
  struct Hash {
    std::size_t operator()(const GpuDetail& detail) const;
  };

  std::vector<GpuDetail> details_;
  std::unordered_map<GpuDetail, std::uint32_t, Hash> ids_;
};

/// A kernel, a copy or a set. Copies are named as in "Memcpy HtoD (Pageable -> Device)".
struct GpuOp {
  Interval time;
  NameId name = 0;
  std::uint32_t correlation = 0;  ///< Shared with the call that launched it; zero for none.
  std::int32_t stream = 0;
  std::uint32_t detail = 0;
  CallRef launch;  ///< Filled by `seal`. None for work that was queued before recording began.
  GpuOpKind kind = GpuOpKind::kKernel;
};

/// A wait as the GPU's driver saw it: of the host for a stream, an event or a context, or of a
/// stream for an event.
struct Sync {
  Interval time;
  NameId name = 0;
  std::uint32_t correlation = 0;
  std::int32_t stream = -1;  ///< That was waited for, or that waits. Negative for none.
};

struct Gpu {
  int index = 0;
  std::optional<std::string> name;
  std::optional<std::int64_t> memory_bytes;
  std::optional<int> multiprocessors;
  std::vector<GpuOp> ops;        ///< By time, once sealed.
  std::vector<Interval> opaque;  ///< It ran work of which the input shows no parts.
  std::vector<GpuOp> untimed;    ///< Ran, but the profiler lost when. Their `time` means nothing.
};

}  // namespace stoker
