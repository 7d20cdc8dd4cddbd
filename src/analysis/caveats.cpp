#include "analysis/caveats.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "base/text.h"

namespace stoker::analysis {
namespace {

// Past this share of a GPU's time, gaps that the host does not explain deserve a word.
constexpr double kUnexplainedShare = 0.2;

// One step skews a run if it is this much of it, and the median is this little of that step.
constexpr double kSkewingShare = 0.3;
constexpr double kSkewingMedian = 0.05;

template <typename Count>
std::size_t total(std::span<const RankSummary> ranks, const Count& count) {
  std::size_t sum = 0;
  for (const RankSummary& rank : ranks) sum += static_cast<std::size_t>(std::invoke(count, rank));
  return sum;
}

bool has_unexplained_gaps(const RankSummary& rank) {
  return rank.gpus.size() == 1 && std::ranges::any_of(rank.gpus, [](const GpuSummary& gpu) {
           if (!gpu.ledger) return false;
           const auto& idle = gpu.ledger->idle_by_cause;
           return share(idle[IdleCause::kUnknown] + idle[IdleCause::kDependency],
                        gpu.ledger->span) > kUnexplainedShare;
         });
}

void add_gpu_caveats(std::span<const RankSummary> ranks, Source& source) {
  if (const std::size_t count = total(ranks, &RankSummary::untimed)) {
    source.add_damage(
        "untimed-events",
        fmt::format("The profiler lost the time of {}. They are counted, "
                    "and the time in which they may have run is unobserved, not idle.",
                    counted(count, "GPU operation")));
  }
  const bool explained = std::ranges::count(source.warnings, "counter-mode", &Warning::id) > 0;
  if (const std::size_t count = total(ranks, &RankSummary::launches_without_work);
      count > 0 && !explained) {
    source.add_damage("launches-without-kernels",
                      fmt::format("{} left no kernel or copy in the input. The GPU's "
                                  "time there is unknown, not idle.",
                                  counted(count, "launch", "launches")));
  }
  if (total(ranks, has_unexplained_gaps) > 0) {
    source.warnings.push_back(
        {"unexplained-idle",
         "Much of the GPU's idle time is not the host's doing: the work had been launched, or its "
         "launch "
         "is not in the input. GPU records may be missing, or another process shared the GPU."});
  }
}

void add_coverage_caveats(std::span<const RankSummary> ranks, Source& source) {
  const auto unseen = std::ranges::find_if(ranks, [](const RankSummary& r) {
    return (r.setup.uses_cuda == true && r.gpus.empty()) || !r.setup.gpu_problem.empty();
  });
  if (unseen != ranks.end()) {
    const std::string& problem = unseen->setup.gpu_problem;
    const std::string why = problem.empty() ? "" : ", as " + problem;
    source.warnings.push_back(
        {"gpu-not-recorded",
         unseen->gpus.empty()
             ? "The job used a GPU, but the recording holds the host's time only" + why +
                   ". A wait shown here may be hidden behind GPU work, and waiting for the GPU "
                   "counts as the phase that waited."
             : "Tracing of the GPU ended early" + why + ". Its time from then on is unknown."});
  }
  const auto windowed =
      std::ranges::find_if(ranks, [](const RankSummary& r) { return r.windows.has_value(); });
  if (windowed != ranks.end()) {
    source.warnings.push_back(
        {"gpu-windows",
         fmt::format("The GPU was traced in {}: its counts and tables are of those, and its "
                     "shares of the run are estimates. For every step: stoker run --detail all",
                     counted(windowed->windows->count, "window"))});
  }
  if (total(ranks, [](const RankSummary& r) { return r.usage && r.usage->later_epochs_cached; }) >
      0) {
    source.warnings.push_back(
        {"cached-epochs",
         "The first epoch read its data from storage, and later ones from the cache. A data set "
         "too large for "
         "memory stays like the first. To measure that: stoker run --cold DIR"});
  }
  if (const std::size_t count = total(ranks, [](const RankSummary& r) { return r.steps.summed; })) {
    source.warnings.push_back(
        {"summed-steps", fmt::format("{} of this long run are kept only as sums. Totals include "
                                     "them; the list of steps and the timeline do not.",
                                     counted(count, "step"))});
  }
}

void add_step_caveats(std::span<const RankSummary> ranks, Source& source) {
  if (!ranks.empty() && total(ranks, [](const RankSummary& r) { return r.steps.count; }) == 0) {
    source.warnings.push_back(
        {"no-steps", "No steps were found, so the figures are for the whole run."});
  }
  const auto skewed = std::ranges::find_if(ranks, [](const RankSummary& r) {
    return r.steps.slowest_share > kSkewingShare &&
           share(r.steps.median.value_or(Duration{}), r.steps.slowest_duration) < kSkewingMedian;
  });
  if (skewed != ranks.end()) {
    const StepSummary& steps = skewed->steps;
    source.warnings.push_back(
        {"one-slow-step",
         fmt::format("Step {} alone took {:.0f}% of the time, which skews the shares and the rate. "
                     "If that was a pause, look past it with: stoker analyze --steps {}-",
                     steps.slowest, 100 * steps.slowest_share, steps.slowest + 1)});
  }
  const auto overruled = std::ranges::find_if(ranks, [](const RankSummary& r) {
    return r.steps.markers > 0 && r.steps.source == StepSource::kOptimizer;
  });
  if (overruled != ranks.end()) {
    source.warnings.push_back(
        {"steps-from-optimizer",
         fmt::format("The trace has {} but {}, so steps are counted by the optimizer.",
                     counted(overruled->steps.markers, "step marker"),
                     counted(overruled->steps.in_input, "optimizer step"))});
  }
}

}  // namespace

void add_caveats(std::span<const RankSummary> ranks, Source& source) {
  add_gpu_caveats(ranks, source);
  add_coverage_caveats(ranks, source);
  add_step_caveats(ranks, source);
  std::vector<int> repeated;
  for (std::size_t i = 1; i < ranks.size(); ++i) {
    if (ranks[i].rank == ranks[i - 1].rank) repeated.push_back(ranks[i].rank);
  }
  if (!repeated.empty()) {
    source.warnings.push_back(
        {"repeated-ranks", fmt::format("More than one file is of {}: several windows, or restarts. "
                                       "Each is listed on its own.",
                                       describe_ranks(std::move(repeated)))});
  }
}

std::string describe_ranks(std::vector<int> ranks) {
  std::ranges::sort(ranks);
  ranks.erase(std::ranges::unique(ranks).begin(), ranks.end());
  std::string text = ranks.size() == 1 ? "rank " : "ranks ";
  for (std::size_t first = 0; first < ranks.size();) {
    std::size_t last = first;
    while (last + 1 < ranks.size() && ranks[last + 1] - 1 == ranks[last]) ++last;
    text += fmt::format("{}{}", first > 0 ? ", " : "", ranks[first]);
    if (last > first) text += fmt::format("-{}", ranks[last]);
    first = last + 1;
  }
  return text;
}

}  // namespace stoker::analysis
