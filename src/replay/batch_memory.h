#pragma once

#include <cstdint>
#include <optional>

#include "changes/change.h"
#include "replay/run.h"

namespace stoker::replay {

/// What another batch size would need: what is held between steps, and the rest in proportion.
struct BatchMemory {
  bool on_gpu = false;
  double now_bytes = 0;
  double peak_bytes = 0;
  std::optional<double> capacity_bytes;
  /// How many times the present batch fits, with a tenth of the memory to spare,
  std::optional<double> largest_factor;
  std::optional<std::int64_t> largest_batch;  ///< and that in samples, where a batch's are known.

  [[nodiscard]] std::optional<bool> fits() const;
};

/// Of the rank that has the least room. Nothing if no change is of the batch, or if the input does
/// not show memory.
std::optional<BatchMemory> batch_memory(const ReplayedRun& run, const changes::Changes& changes);

}  // namespace stoker::replay
