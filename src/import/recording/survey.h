#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "wire/records.h"

namespace stoker::import {

/// Who a process was, learnt from its records in constant memory.
struct ProcessFacts {
  wire::Process process;
  std::optional<int> rank;
  std::optional<std::int64_t> first_event_unix_ns;
  bool trains = false;  ///< It ran a backward or an optimizer, or declared a step.
  bool runs_model = false;
  bool uses_gpu = false;
  bool ended = false;

  std::uint64_t dropped = 0;
  std::uint64_t gpu_dropped = 0;
  std::uint64_t ranges_left_out = 0;
  bool gpu_cut_short = false;
  bool stacks_unreadable = false;
  std::string gpu_problem;

  /// When its first collectives ended, which is at one time on every rank: on the GPU, and each
  /// step's last on the host.
  std::vector<std::int64_t> gpu_meetings_ns;
  std::vector<std::int64_t> host_meetings_ns;
};

class Survey {
 public:
  void add(const wire::Record& record);
  ProcessFacts finish() &&;

 private:
  void take(const wire::Phase& phase);
  void take(const wire::GpuWork& work);
  void take(const wire::Attribute& attribute);
  void note_event(std::int64_t at_ns);

  ProcessFacts facts_;
  std::unordered_set<std::uint32_t> all_reduce_names_;
  std::optional<std::int64_t> last_collective_ns_;
  std::optional<std::int64_t> first_window_end_ns_;
};

}  // namespace stoker::import
