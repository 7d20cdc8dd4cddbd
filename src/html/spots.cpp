#include "html/spots.h"

#include <functional>

#include "analysis/gpu/call_names.h"
#include "analysis/gpu/kernel_names.h"
#include "base/text.h"
#include "timeline/step_columns.h"

namespace stoker::html {
namespace {

using analysis::CallKind;
using analysis::KernelTraits;

class SpotFinder {
 public:
  explicit SpotFinder(const analysis::AnalysedRank& analysed)
      : analysed_(&analysed), rank_(&analysed.rank()), steady_(analysed.steps().steady_time()) {
    if (steady_.empty()) steady_.append(analysed.window());
  }

  std::optional<Spot> find(std::string_view id) {
    if (is_one_of(id, {"data-wait", "storage-bound"})) phases(PhaseKind::kData);
    if (id == "worker-restart") restarts();
    if (id == "checkpoint") phases(PhaseKind::kCheckpoint);
    if (id == "gc-pause") phases(PhaseKind::kGc);
    if (id == "evaluation") phases(PhaseKind::kEvaluation);
    if (id == "host-work") phases(PhaseKind::kOther);
    if (id == "blocking-sync")
      calls({CallKind::kBlocking, CallKind::kBlockingCopy, CallKind::kCopy});
    if (id == "allocation") calls({CallKind::kAllocation});
    if (id == "launch-bound") most_launching();
    if (id == "pageable-copy") work([](auto name) { return contains(name, "Pageable"); });
    if (is_one_of(id, {"exposed-communication", "data-parallel"})) communication();
    kernels_for(id);
    if (!worst_) step(is_one_of(id, {"straggler", "throttled", "cpu-oversubscribed"}));
    return worst_;
  }

 private:
  void offer(Interval time, std::string_view band, std::optional<Duration> cost = {}) {
    const Spot spot{time, band, cost.value_or(time.length())};
    if ((!worst_ || spot.cost > worst_->cost) && steady_.contains(time.begin)) worst_ = spot;
  }

  void phases(PhaseKind wanted) {
    const Interval extent = analysed_->extent().value_or(Interval{}).within(steady_.hull());
    analysed_->host().visit(extent, [&](Interval part, PhaseKind kind, auto /*phase*/) {
      if (kind == wanted && analysed_->host().summed().total_within(part) == Duration{})
        offer(part, "phase");
    });
  }

  void restarts() {
    const std::vector<Phase>& all = rank_->phases();
    for (std::size_t i = 0; i + 1 < all.size(); ++i) {
      if (all[i].starts_pass) offer(all[i].time.hull(all[i + 1].time), "phase");
    }
  }

  void calls(std::initializer_list<CallKind> kinds) {
    ByName<CallKind> kind_of{rank_->names, analysis::call_kind};
    for (std::size_t thread = 0; thread < rank_->threads.size(); ++thread) {
      if (analysed_->launches(thread).empty()) continue;
      for (const Slice& call : rank_->threads[thread].calls) {
        if (std::ranges::count(kinds, kind_of(call.name)) > 0) offer(call.time, "call");
      }
    }
  }

  void work(bool (*test)(std::string_view name)) {
    ByName<bool> passes{rank_->names, test};
    for (const Gpu& gpu : rank_->gpus) {
      for (const GpuOp& op : gpu.ops) {
        if (passes(op.name)) offer(op.time, "stream");
      }
    }
  }

  void kernels(const std::function<bool(const KernelTraits&, const GpuOp&, const Gpu&)>& test) {
    ByName<KernelTraits> traits{rank_->names, analysis::traits_of_kernel};
    for (const Gpu& gpu : rank_->gpus) {
      for (const GpuOp& op : gpu.ops) {
        if (op.kind == GpuOpKind::kKernel && test(traits(op.name), op, gpu))
          offer(op.time, "stream");
      }
    }
  }

  void matrix_work(std::initializer_list<std::string_view> precisions) {
    kernels([&](const KernelTraits& traits, auto&... /*unused*/) {
      return traits.is_matrix_work() && is_one_of(traits.precision.value_or(""), precisions);
    });
  }

  void kernels_for(std::string_view id) {
    if (id == "fp32-math") matrix_work({"fp32", "tf32"});
    if (id == "fp64-math") matrix_work({"fp64"});
    if (id == "fp8-candidate") matrix_work({"fp16", "bf16"});
    if (is_one_of(id, {"unfused-ops", "memory-bound"}))
      kernels([](const KernelTraits& traits, auto&...) { return traits.kind == "element-wise"; });
    if (id != "low-occupancy") return;
    kernels([&](const KernelTraits& /*traits*/, const GpuOp& op, const Gpu& gpu) {
      const auto& grid = rank_->details[op.detail].grid;
      const double blocks = 1.0 * grid[0] * grid[1] * grid[2];
      return blocks > 0 && blocks < gpu.multiprocessors.value_or(0) &&
             !analysis::is_collective_kernel(rank_->names[op.name]);
    });
  }

  void communication() {
    for (const analysis::GpuTimeline& gpu : analysed_->gpus()) {
      for (const Interval time : gpu.communication.intervals()) offer(time, "stream");
    }
    if (!worst_) phases(PhaseKind::kCommunication);
  }

  void most_launching() {
    for (const analysis::Step& one : analysed_->steps().all) {
      for (const analysis::GpuTimeline& gpu : analysed_->gpus())
        offer(one.time, "step", gpu.ledger(one.time).idle_by_cause[analysis::IdleCause::kLaunch]);
    }
  }

  void step(bool slowest) {
    const std::vector<const analysis::Step*> slow = timeline::slow_steps(*analysed_, 1);
    const analysis::Step* const one =
        slowest && !slow.empty() ? slow.front() : timeline::typical_step(*analysed_);
    if (one != nullptr) offer(one->time, "step");
  }

  const analysis::AnalysedRank* analysed_;
  const Rank* rank_;
  IntervalSet steady_;
  std::optional<Spot> worst_;
};

}  // namespace

std::optional<Spot> worst_instance(std::string_view finding,
                                   const analysis::AnalysedRank& analysed) {
  return SpotFinder{analysed}.find(finding);
}

}  // namespace stoker::html
