#include "compare/measured_run.h"

#include <algorithm>
#include <mutex>

#include "analysis/gpu/kernel_names.h"
#include "analysis/totals.h"
#include "base/statistics.h"
#include "base/text.h"
#include "compare/estimate.h"
#include "import/files/discover.h"

namespace stoker::compare {
namespace {

// Few and long, so that each holds its share of what recurs, such as checkpoints.
constexpr std::size_t kStretches = 4;
constexpr std::size_t kFewestStepsInStretch = 2;
constexpr double kDriftOfFewSteps = 0.1;
// Quarters that differ by more do so by the job's own course, which another run repeats.
constexpr double kMostDrift = 0.2;

double drift_of(const analysis::Steps& steps) {
  std::vector<std::pair<Instant, Duration>> lengths;
  for (const analysis::Step& step : steps.all) {
    if (step.steady) lengths.emplace_back(step.time.begin, step.duration);
  }
  // Of a long run, the steps that were kept whole are the slow ones.
  if (steps.summed.size() >= kStretches * kFewestStepsInStretch) {
    lengths.clear();
    for (const auto& some : steps.summed)
      lengths.emplace_back(some.stretch->time.begin,
                           mean(some.stretch->time.length(), some.stretch->step_count()));
  }
  const std::size_t count = std::min(kStretches, lengths.size());
  std::vector<double> means;
  for (std::size_t part = 0; part < count; ++part) {
    const std::size_t first = part * lengths.size() / count;
    const std::size_t last = (part + 1) * lengths.size() / count;
    Duration sum{1};
    for (std::size_t i = first; i < last; ++i) sum += lengths[i].second;
    means.push_back(seconds_of(sum) / static_cast<double>(last - first));
  }
  return count < kStretches ? kDriftOfFewSteps : std::min(spread_of(means), kMostDrift);
}

void add_pace(const replay::ReplayedRun& run, MeasuredRun& measured) {
  double seconds = 0;
  double steps = 0;
  std::optional<double> samples = 0;
  for (const analysis::RankSummary& rank : run.ranks) {
    if (!rank.steps.mean) continue;
    const auto own = static_cast<double>(std::max<std::size_t>(rank.stalls.steps, 1));
    const double step = seconds_of(*rank.steps.mean);
    steps += own;
    seconds += (own * step) + seconds_of(rank.stalls.evaluation);
    samples = samples && rank.steps.samples_per_second
                  ? std::optional{*samples + (own * step * *rank.steps.samples_per_second)}
                  : std::nullopt;
    measured.steps = std::max(measured.steps, rank.stalls.steps);
    measured.ranks = std::max(measured.ranks, rank.world_size.value_or(1));
  }
  if (steps == 0) return;
  measured.ranks = std::max(measured.ranks, static_cast<int>(run.distinct_ranks()));
  measured.step_seconds = seconds / steps;
  if (samples > 0) measured.samples = *samples / steps * measured.ranks;
}

void add_parts(const replay::ReplayedRun& run, MeasuredRun& measured) {
  const double step = measured.step_seconds;
  if (const auto host = analysis::mean_steady_host(run.ranks)) {
    for (const PhaseKind kind : kEvery<PhaseKind>) {
      if (host->time[kind])
        measured.phases[std::string{kPhaseNames[kind]}] =
            step * share(*host->time[kind], host->span);
    }
  }
  const auto gpu = analysis::mean_steady_gpu(run.ranks);
  if (!gpu) return;
  measured.gpu = {{"compute", step * share(gpu->compute, gpu->span)},
                  {"communication", step * share(gpu->communication, gpu->span)},
                  {"copies", step * share(gpu->memory, gpu->span)},
                  {"idle", step * share(gpu->idle(), gpu->span)},
                  {"unobserved", step * share(gpu->unobserved, gpu->span)}};
}

/// Over the steady steps whose GPU work is there, so that warm-up and windows skew nothing.
class KernelTimes {
 public:
  void add(const analysis::AnalysedRank& analysed) {
    const Rank& rank = analysed.rank();
    IntervalSet time;
    double steps = 0;
    for (const analysis::Step& step : analysed.steps().all) {
      if (!step.steady || (!rank.windows.empty() && rank.window_holding(step.time) == nullptr))
        continue;
      time.append(step.time);
      ++steps;
    }
    std::map<NameId, Duration> own;
    for (const Gpu& gpu : rank.gpus) {
      for (const GpuOp& op : gpu.ops) {
        if (op.kind == GpuOpKind::kKernel && time.contains(analysed.issued_at(op)))
          own[op.name] += op.time.length();
      }
    }
    const std::scoped_lock lock{mutex_};
    steps_ += steps;
    for (const auto& [name, sum] : own)
      seconds_[analysis::demangled(rank.names[name])] += seconds_of(sum);
  }

  std::map<std::string, double> per_step() && {
    for (auto& entry : seconds_) entry.second /= steps_;
    return std::move(seconds_);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, double> seconds_;
  double steps_ = 0;
};

}  // namespace

MeasuredRun measure(const std::filesystem::path& path, const analysis::Request& request,
                    replay::ReplayedRun* whole) {
  MeasuredRun measured{.path = path.string()};
  KernelTimes kernels;
  std::mutex mutex;
  replay::ReplayedRun run = replay::read_run(
      {path}, request, [&](const analysis::AnalysedRank& analysed, const analysis::RankSummary&) {
        kernels.add(analysed);
        const double drift = drift_of(analysed.steps());
        const std::scoped_lock lock{mutex};
        measured.drift = std::max(measured.drift, drift);
      });
  add_pace(run, measured);
  if (measured.step_seconds <= 0) {
    throw Error{"no steps were found in " + measured.path + ", so it has no speed to compare",
                "Mark them with an NVTX range or stoker.step(). Or set the two inputs' kernels "
                "side by side with: stoker analyze --view kernels"};
  }
  measured.format = run.source.format;
  measured.warnings = run.source.warnings;
  measured.kernels = std::move(kernels).per_step();
  add_parts(run, measured);
  for (const diagnose::Finding& finding : diagnose::diagnose(run).findings)
    measured.findings[std::string{finding.id}] = finding.lost_share * measured.step_seconds;
  if (whole != nullptr) *whole = std::move(run);
  return measured;
}

std::vector<std::filesystem::path> runs_at(const std::filesystem::path& path) {
  std::vector<std::filesystem::path> runs = import::recordings_in(path);
  return runs.empty() ? std::vector{path} : runs;
}

}  // namespace stoker::compare
