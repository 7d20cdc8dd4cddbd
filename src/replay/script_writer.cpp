#include "replay/script_writer.h"

#include <algorithm>

#include "analysis/totals.h"
#include "base/statistics.h"
#include "base/text.h"
#include "replay/gpu_walk.h"

namespace stoker::replay {
namespace {

using namespace std::chrono_literals;
using analysis::IdleCause;

// A fetch that takes this many handovers has waited for its batch.
constexpr double kWaitingHandovers = 2;

std::optional<std::string> why_not(const analysis::AnalysedRank& analysed) {
  const Rank& rank = analysed.rank();
  if (rank.gpus.empty() && (rank.setup.uses_cuda == true || analysed.launches_without_work() > 0))
    return "the GPU's work is not in this input";
  if (!rank.gpus.empty() && !analysed.shows_gpu_work())
    return "most of the GPU's work is missing from this input";
  if (rank.gpus.empty() && !rank.has_cpu_time && !rank.shows[PhaseKind::kForward])
    return "this input shows neither a GPU nor operators";
  if (rank.threads.empty()) return "this input does not show the host";
  return std::nullopt;
}

std::optional<double> batch_by_shape(const Rank& rank, Interval step) {
  if (!rank.training_thread) return std::nullopt;
  const std::vector<Slice>& operators = rank.threads[*rank.training_thread].operators;
  for (auto call = std::ranges::lower_bound(operators, step.begin, {},
                                            [](const Slice& s) { return s.time.begin; });
       call != operators.end() && call->time.begin < step.end; ++call) {
    const std::string_view name = rank.names[call->name];
    if (!is_one_of(name, {"aten::conv1d", "aten::conv2d", "aten::conv3d", "aten::linear",
                          "aten::embedding"}))
      continue;
    // An embedding's first argument is its table.
    const std::string_view dims = after(OperatorInputs::split(rank.names[call->detail]).dims, "[");
    const std::optional<int> size =
        leading_number<int>(after(name == "aten::embedding" ? after(dims, "]") : dims, "["));
    return size > 0 ? std::optional<double>{size} : std::nullopt;
  }
  return std::nullopt;
}

/// Tells receiving a batch from waiting for it. How long workers took is learned by playing.
void split_fetches(Script& script) {
  for (std::uint32_t index = 0; index < script.loaders.size(); ++index) {
    std::vector<Fetch*> fetches;
    std::vector<Duration> ready;
    std::vector<Duration> all;
    for (Action& action : script.actions) {
      auto* const fetch = std::get_if<Fetch>(&action);
      if (fetch == nullptr || fetch->loader != index) continue;
      fetches.push_back(fetch);
      all.push_back(duration_of(fetch->measured));
      if (!fetch->waited) ready.push_back(all.back());
    }
    const Nanos usual = nanos(
        median(ready).value_or(std::min(quantile(all, 0.25).value_or(0ns), kOrdinaryHandover / 4)));
    // Where workers mostly keep up, a fetch of a few milliseconds is a slow handover and no wait.
    const bool starved = (!ready.empty() && 2 * ready.size() < all.size()) ||
                         quantile(all, 0.8) > 2 * kOrdinaryHandover;
    const Nanos longest_handover =
        std::max(kWaitingHandovers * usual, starved ? 0 : nanos(2 * kOrdinaryHandover));
    for (Fetch* const fetch : fetches) {
      fetch->waited =
          script.loaders[index].has_workers && fetch->waited && fetch->measured > longest_handover;
      if (!script.loaders[index].has_workers) {
        fetch->making = fetch->measured;
      } else {
        fetch->handover = fetch->waited ? usual : fetch->measured;
      }
    }
  }
}

Times stalls_by_activity(const analysis::Stalls& stalls, double steps) {
  Times lost;
  for (const analysis::LoaderStalls& loader : stalls.loaders)
    lost[Activity::kData] += nanos(loader.batches.lost) / steps;
  for (const analysis::Pauses& saves : stalls.saves)
    lost[Activity::kCheckpoint] += nanos(saves.cost.lost) / steps;
  for (const analysis::Pauses& pauses : stalls.collections)
    lost[Activity::kGc] += nanos(pauses.cost.lost) / steps;
  return lost;
}

/// What happens too seldom for a sample of the steps to hold its due.
void correct_sample(const analysis::AnalysedRank& analysed, const StepSample& sample, double steps,
                    Script& script) {
  const analysis::RankSummary& summary = script.summary;
  const Times whole = stalls_by_activity(summary.stalls, steps);
  const Times held =
      stalls_by_activity(analysis::find_stalls(analysed, sample.parts), script.step_count());
  for (const Activity activity : {Activity::kData, Activity::kCheckpoint, Activity::kGc})
    script.outside[activity] = whole[activity] - held[activity];

  if (const std::optional<analysis::GpuLedger> gpu = analysis::mean_steady_gpu({&summary, 1})) {
    Nanos idle = 0;
    for (const Interval part : sample.parts.intervals())
      idle += nanos(analysed.gpus().front().ledger(part).idle_by_cause[IdleCause::kHost]);
    script.outside[Activity::kOwnCode] =
        nanos(gpu->idle_by_cause[IdleCause::kHost]) / steps - idle / script.step_count();
  } else if (summary.steady_time) {
    const auto mean_of = [&](PhaseKind kind) {
      return nanos(summary.steady_time->time[kind].value_or(0ns)) / steps;
    };
    const Times own = script.totals();
    script.outside[Activity::kModel] =
        mean_of(PhaseKind::kForward) + mean_of(PhaseKind::kBackward) - own[Activity::kModel];
    script.outside[Activity::kOptimizer] =
        mean_of(PhaseKind::kOptimizer) - own[Activity::kOptimizer];
    script.outside[Activity::kOwnCode] = mean_of(PhaseKind::kOther) - own[Activity::kOwnCode];
  }
}

Nanos measured_step(const analysis::AnalysedRank& analysed, const StepSample& sample,
                    const analysis::StepSummary& steps) {
  if (steps.mean)
    return nanos(*steps.mean +
                 (steps.timed_on_gpu ? 0ns : mean(sample.between, sample.steps.size())));
  Duration longest = sample.parts.total();
  for (const analysis::GpuTimeline& gpu : analysed.gpus())
    longest = std::max(longest, analysed.work_of(gpu, sample.parts.hull()).length());
  return nanos(longest);
}

void add_outside(const analysis::AnalysedRank& analysed, const StepSample& sample, Script& script) {
  const analysis::Stalls& stalls = script.summary.stalls;
  const double steps = script.run_steps();
  if (!sample.whole) correct_sample(analysed, sample, steps, script);
  script.outside[Activity::kEvaluation] = nanos(stalls.evaluation) / steps;
  for (const analysis::LoaderStalls& loader : stalls.loaders) {
    if (loader.restarts.count == 0) continue;
    const Nanos lost = nanos(loader.restarts.lost) / steps;
    script.outside[Activity::kRestart] += lost;
    if (loader.batches.count == 0) script.restarts_in_evaluation += lost;
  }
  script.restarts_in_evaluation =
      std::min(script.restarts_in_evaluation, script.outside[Activity::kEvaluation]);
  script.outside[Activity::kEvaluation] -= script.restarts_in_evaluation;

  const std::vector<analysis::Step>& all = analysed.steps().all;
  if (analysed.rank().covers_start && !all.empty() && all.front().number == 0 &&
      !all.front().steady)
    script.first_batch =
        nanos(analysed.host().ledger(all.front().time).time[PhaseKind::kData].value_or(0ns)) /
        steps;
  script.passes =
      static_cast<double>(std::ranges::count_if(
          script.actions,
          [](const Action& action) { return std::holds_alternative<NewPass>(action); })) /
      script.step_count();
}

}  // namespace

std::variant<Script, std::string> write_script(const analysis::AnalysedRank& analysed,
                                               const analysis::RankSummary& summary) {
  if (std::optional<std::string> reason = why_not(analysed)) return *reason;
  const Rank& rank = analysed.rank();
  const StepSample sample = sample_steps(analysed);
  if (sample.parts.empty())
    return rank.windows.empty() ? "this input has no steady step"
                                : "the GPU was not traced for a whole steady step";
  const std::optional<GpuEvents> events = gather_gpu_events(analysed, sample.parts);
  if (!events) return "the steps use more than " + std::to_string(kMostStreams) + " streams";

  Script script{.summary = summary,
                .batch_by_shape = batch_by_shape(rank, sample.steps.front().time)};
  if (!rank.gpus.empty())
    script.peaks =
        devices::peaks_of(rank.gpus.front().name.value_or(""), rank.gpus.front().memory_bytes);
  OriginFinder origins;
  GpuWalk{analysed, sample, *events, script, origins}.run();
  script.origins = std::move(origins).finish(rank, script.step_count());
  split_fetches(script);
  mark_chains(script);
  add_outside(analysed, sample, script);
  script.measured = measured_step(analysed, sample, summary.steps);
  script.actions.shrink_to_fit();
  return script;
}

}  // namespace stoker::replay
