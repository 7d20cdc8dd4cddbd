#include "replay/tasks.h"

#include <algorithm>

#include "analysis/gpu/operator_cost.h"
#include "base/text.h"

namespace stoker::replay {
namespace {

// Simple kernels reach 70 to 90% of the peak bandwidth. Past this share, only fewer bytes help.
constexpr double kRoofShare = 0.6;
// Compilers seldom put more operators of a model into one kernel.
constexpr std::size_t kLongestChain = 8;

TaskKind kind_of_name(std::string_view name) {
  if (analysis::is_collective_kernel(name)) return TaskKind::kCollective;
  if (contains(name, "HtoD")) return TaskKind::kUpload;
  if (contains(name, "DtoH")) return TaskKind::kDownload;
  return contains(name, "PtoP") ? TaskKind::kPeerCopy : TaskKind::kOtherCopy;
}

bool can_be_fused(const Task& task, std::string_view name) {
  return task.kind == TaskKind::kKernel &&
         is_one_of(task.traits.kind.value_or(""),
                   {"element-wise", "normalisation", "reduction", "copy", "optimizer"}) &&
         !contains_any(ascii_lower(name),
                       {"triton", "fused", "fusion", "adamfunctor", "lambstage"});
}

/// How long the bytes would take at the peak, and their size; nothing if computing takes longer.
std::optional<std::pair<Duration, int>> memory_roof(const Rank& rank, const Slice& call,
                                                    const devices::GpuPeaks& peaks) {
  const auto cost =
      analysis::cost_of(rank.names[call.name], OperatorInputs::split(rank.names[call.detail]));
  if (!cost || !cost->bytes || !cost->precision) return std::nullopt;
  const double seconds = *cost->bytes / peaks.bytes_per_second();
  if (seconds * peaks.flop_per_second(*cost->precision).value_or(0) < cost->flops)
    return std::nullopt;
  const int bytes = contains(*cost->precision, "64") ? 8 : 4;
  return std::pair{duration_of(seconds * 1e9),
                   contains_any(*cost->precision, {"16", "fp8"}) ? 2 : bytes};
}

}  // namespace

TaskTable::TaskTable(const analysis::AnalysedRank& analysed, const IntervalSet& parts,
                     Script& script)
    : rank_(&analysed.rank()),
      script_(&script),
      kinds_(*rank_),
      traits_(rank_->names, analysis::traits_of_kernel),
      kind_by_name_(rank_->names, kind_of_name) {
  if (script.peaks) find_operations_at_roof(analysed, parts);
}

void TaskTable::find_operations_at_roof(const analysis::AnalysedRank& analysed,
                                        const IntervalSet& parts) {
  ByName<bool> is_modelled{rank_->names, analysis::has_cost_model};
  std::map<std::pair<NameId, NameId>, std::optional<std::pair<Duration, int>>> roofs;
  for (std::size_t thread = 0; thread < rank_->threads.size(); ++thread) {
    const auto launches = analysed.launches(thread);
    Instant outer_until = kAllTime.begin;
    for (const Slice& call : rank_->threads[thread].operators) {
      if (call.detail == 0 || call.time.begin < outer_until || !is_modelled(call.name) ||
          !parts.contains(call.time.begin))
        continue;
      outer_until = call.time.end;
      const auto [roof, added] = roofs.try_emplace({call.name, call.detail});
      if (added) roof->second = memory_roof(*rank_, call, script_->peaks.value());
      if (!roof->second) continue;
      const std::span own{
          std::ranges::lower_bound(launches, call.time.begin, {}, &analysis::Launch::at),
          std::ranges::lower_bound(launches, call.time.end, {}, &analysis::Launch::at)};
      Duration taken{};
      for (const analysis::Launch& launch : own) taken += launch.op->time.length();
      if (share(roof->second->first, taken) < kRoofShare) continue;
      for (const analysis::Launch& launch : own) at_roof_[launch.op] = roof->second->second;
    }
  }
}

std::uint32_t TaskTable::task_of(const Gpu& gpu, const GpuOp& op, PhaseKind phase) {
  TaskKind kind = kind_by_name_(op.name);
  if (op.kind == GpuOpKind::kKernel && kind != TaskKind::kCollective) kind = TaskKind::kKernel;
  const std::string_view collective = kind == TaskKind::kCollective ? kinds_.of(op) : "";
  const auto roof = at_roof_.find(&op);
  const auto [entry, added] = known_.try_emplace(
      {op.name, op.detail, phase, roof == at_roof_.end() ? 0 : roof->second, collective},
      static_cast<std::uint32_t>(script_->tasks.size()));
  if (!added) return entry->second;

  const auto [name, is_new] =
      names_.try_emplace(op.name, static_cast<std::uint32_t>(names_.size()));
  if (is_new) script_->names.push_back(analysis::demangled(rank_->names[op.name]));
  const GpuDetail& detail = rank_->details[op.detail];
  Task task{.name = name->second,
            .kind = kind,
            .phase = phase,
            .bytes = detail.bytes,
            .pageable = kind != TaskKind::kKernel && contains(rank_->names[op.name], "Pageable"),
            .collective = std::string{collective},
            .group = std::string{rank_->names[detail.group]}};
  if (kind == TaskKind::kKernel) task.traits = traits_(op.name);
  // Other kernels name doubles for their accumulators and scalars, so these must name nothing else.
  const std::string_view types = before(script_->names[task.name], ">(");
  task.on_doubles =
      task.traits.precision == "fp64" || (task.traits.kind && contains(types, "<double") &&
                                          !contains_any(types, {"float", "Half", "BFloat16"}));
  task.transposes_images = task.traits.kind == "layout" &&
                           contains_any(script_->names[task.name],
                                        {"Nhwc", "Nchw", "batched_transpose", "NCHW", "CNHW"});
  if (roof != at_roof_.end()) task.at_roof = roof->second;
  const double blocks = 1.0 * detail.grid[0] * detail.grid[1] * detail.grid[2];
  if (blocks > 0 && gpu.multiprocessors > 0) task.fill = blocks / *gpu.multiprocessors;
  script_->tasks.push_back(std::move(task));
  return entry->second;
}

void mark_chains(Script& script) {
  std::vector<bool> fusible;
  fusible.reserve(script.tasks.size());
  for (const Task& task : script.tasks)
    fusible.push_back(can_be_fused(task, script.names[task.name]));

  std::map<std::uint32_t, std::uint32_t> absorbed;
  const auto close = [&](std::vector<Launch*>& chain) {
    if (!chain.empty()) chain.erase(std::ranges::max_element(chain, {}, &Launch::length));
    for (Launch* const launch : chain) {
      const auto [twin, added] =
          absorbed.try_emplace(launch->task, static_cast<std::uint32_t>(script.tasks.size()));
      if (added) {
        script.tasks.push_back(script.tasks[launch->task]);
        script.tasks.back().absorbed = true;
      }
      launch->task = twin->second;
    }
    chain.clear();
  };
  std::vector<std::vector<Launch*>> chains(script.streams);
  for (Action& action : script.actions) {
    auto* const launch = std::get_if<Launch>(&action);
    if (launch == nullptr) continue;
    std::vector<Launch*>& chain = chains[launch->stream];
    const PhaseKind phase = script.tasks[launch->task].phase;
    const bool full = chain.size() >= kLongestChain && phase != PhaseKind::kOptimizer;
    if (!fusible[launch->task] || full ||
        (!chain.empty() && script.tasks[chain.back()->task].phase != phase))
      close(chain);
    if (fusible[launch->task]) chain.push_back(launch);
  }
  for (std::vector<Launch*>& chain : chains) close(chain);
}

void tally_tasks(Script& script) {
  for (Task& task : script.tasks) task.time = task.count = 0;
  for (const Action& action : script.actions) {
    if (const auto* launch = std::get_if<Launch>(&action)) {
      script.tasks[launch->task].time += launch->length / script.step_count();
      script.tasks[launch->task].count += 1 / script.step_count();
    }
  }
}

}  // namespace stoker::replay
