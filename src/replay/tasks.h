#pragma once

#include <map>
#include <tuple>
#include <unordered_map>

#include "analysis/analysed_rank.h"
#include "analysis/collectives.h"
#include "replay/script.h"

namespace stoker::replay {

/// Sorts a rank's GPU operations into a script's tasks.
class TaskTable {
 public:
  /// `parts` is the host's time whose launches will be asked about.
  TaskTable(const analysis::AnalysedRank& analysed, const IntervalSet& parts, Script& script);

  /// The index of the operation's task, which is added if it is new.
  std::uint32_t task_of(const Gpu& gpu, const GpuOp& op, PhaseKind phase);

 private:
  void find_operations_at_roof(const analysis::AnalysedRank& analysed, const IntervalSet& parts);

  const Rank* rank_;
  Script* script_;
  analysis::CollectiveKinds kinds_;
  ByName<analysis::KernelTraits> traits_;
  ByName<TaskKind> kind_by_name_;
  std::unordered_map<const GpuOp*, int> at_roof_;
  std::unordered_map<NameId, std::uint32_t> names_;
  std::map<std::tuple<NameId, std::uint32_t, PhaseKind, int, std::string_view>, std::uint32_t>
      known_;
};

/// Gives the launches that fusing would absorb tasks of their own.
void mark_chains(Script& script);

/// Fills in each task's time and count.
void tally_tasks(Script& script);

}  // namespace stoker::replay
