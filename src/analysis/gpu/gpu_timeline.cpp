#include "analysis/gpu/gpu_timeline.h"

#include "analysis/gpu/kernel_names.h"

namespace stoker::analysis {

GpuTimeline::GpuTimeline(const Rank& rank, const Gpu& device, const BlindSpots& blind_spots,
                         IdleCauses& causes)
    : gpu(&device) {
  if (device.ops.empty()) return;
  ByName<bool> is_collective{rank.names, is_collective_kernel};
  IntervalSet transfers;
  IntervalSet gaps;
  span = device.ops.front().time;
  for (const GpuOp& op : device.ops) {
    gaps.append({span.end, op.time.begin});
    span = span.hull(op.time);
    if (op.kind != GpuOpKind::kKernel) {
      transfers.append(op.time);
    } else {
      (is_collective(op.name) ? collectives : compute).append(op.time);
    }
  }
  communication = collectives.subtract(compute);
  memory = transfers.subtract(compute).subtract(collectives);
  unobserved = blind_spots.within(device, gaps);
  idle = causes.explain(device, gaps.subtract(unobserved));
}

GpuLedger GpuTimeline::ledger(Interval window) const {
  window = window.within(span);
  GpuLedger result{.span = window.length(),
                   .compute = compute.total_within(window),
                   .communication = communication.total_within(window),
                   .memory = memory.total_within(window),
                   .unobserved = unobserved.total_within(window)};
  idle.visit(window, [&](Interval part, std::optional<IdleCause> cause) {
    if (cause) result.idle_by_cause[*cause] += part.length();
  });
  return result;
}

}  // namespace stoker::analysis
