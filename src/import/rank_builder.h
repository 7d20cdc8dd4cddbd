#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "model/rank.h"

namespace stoker::import {

Warning unsupported_device(std::string_view file, std::string_view kind);

/// A rank while an importer fills it.
class RankBuilder {
 public:
  explicit RankBuilder(std::string file) { rank_.file = std::move(file); }

  Rank& rank() { return rank_; }
  NameId intern(std::string_view text) { return rank_.names.intern(text); }

  /// Added if it is new. The reference lasts until the next call.
  Thread& thread(std::int64_t pid, std::int64_t tid);
  Gpu& gpu(std::int64_t device);
  Counter& counter(std::optional<int> gpu, std::string_view name, std::string_view unit);

  /// With no time, the operation is counted and kept off the timeline.
  void add_gpu_op(std::int64_t device, std::optional<Interval> time, GpuOp op);

  /// Under `emit_nvtx`, PyTorch sends its operators and annotations alike, as in
  /// "aten::mm, seq = 3, op_id = 9, sizes = [[8, 4], [4, 2]]". This tells them apart.
  void add_nvtx_range(Thread& thread, Interval time, std::string_view text);

  Rank sealed() &&;
  /// Seals the rank and finds its training loop.
  Rank finish() &&;

 private:
  Rank rank_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::size_t> threads_;
  std::size_t last_thread_ = 0;
  std::map<std::optional<int>, std::map<std::string, std::size_t, std::less<>>> counters_;
};

}  // namespace stoker::import
