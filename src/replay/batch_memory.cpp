#include "replay/batch_memory.h"

#include <algorithm>
#include <cmath>

namespace stoker::replay {
namespace {

using changes::Knob;

// The rest goes to fragments, workspaces and CUDA's own context.
constexpr double kUsableShare = 0.9;
// Backward makes gradients of activations while the activations are still held.
constexpr double kPeakOverActivations = 1.5;

struct Held {
  bool on_gpu;
  double peak;
  double growing;
  std::optional<double> capacity;
};

std::optional<Held> held_by(const Script& script) {
  const analysis::RankSummary& rank = script.summary;
  const double activations = rank.setup.census.activation_bytes * kPeakOverActivations;
  if (!script.on_gpu()) {
    const std::optional<double> peak = rank.process.peak_memory_bytes;
    if (!peak || activations == 0) return std::nullopt;
    Held held{false, *peak, std::min(activations, *peak), std::nullopt};
    if (rank.process.free_memory_bytes)
      held.capacity = *peak + *rank.process.free_memory_bytes / script.ranks_on_host;
    return held;
  }
  const analysis::GpuSensors& gpu = rank.gpus.front().sensors;
  if (!gpu.peak_bytes || (!gpu.resting_bytes && activations == 0)) return std::nullopt;
  const double growing = gpu.resting_bytes ? *gpu.peak_bytes - *gpu.resting_bytes
                                           : std::min(activations, *gpu.peak_bytes);
  return growing > 0 ? std::optional{Held{true, *gpu.peak_bytes, growing, gpu.memory_bytes}}
                     : std::nullopt;
}

}  // namespace

std::optional<bool> BatchMemory::fits() const {
  return capacity_bytes
             ? std::optional{peak_bytes <= std::max(*capacity_bytes * kUsableShare, now_bytes)}
             : std::nullopt;
}

std::optional<BatchMemory> batch_memory(const ReplayedRun& run, const changes::Changes& changes) {
  const auto change = std::ranges::find_if(changes, &changes::Change::is_of_batch);
  if (change == changes.end()) return std::nullopt;
  std::optional<BatchMemory> tightest;
  for (const Script* const script : run.scripts()) {
    const std::optional<Held> held = held_by(*script);
    const std::optional<double> batch = script->batch();
    if (!held || (change->knob == Knob::kBatch && !batch)) continue;
    const double factor = change->amount / (change->knob == Knob::kBatch ? batch.value_or(1) : 1);
    BatchMemory memory{held->on_gpu, held->peak, held->peak + held->growing * (factor - 1),
                       held->capacity};
    // Another GPU's memory is not in the table of peaks.
    if (std::ranges::count(changes, Knob::kGpu, &changes::Change::knob) > 0)
      memory.capacity_bytes.reset();
    if (memory.capacity_bytes) {
      const double most = std::clamp(
          1 + (*memory.capacity_bytes * kUsableShare - held->peak) / held->growing, 1.0, 1e9);
      memory.largest_factor = most;
      if (batch) memory.largest_batch = static_cast<std::int64_t>(std::min(most * *batch, 1e15));
    }
    if (!tightest || memory.largest_factor < tightest->largest_factor) tightest = memory;
  }
  return tightest;
}

}  // namespace stoker::replay
