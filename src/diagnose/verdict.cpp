#include "diagnose/verdict.h"

#include <algorithm>

#include "analysis/totals.h"
#include "diagnose/loader_advice.h"

namespace stoker::diagnose {
namespace {

using analysis::IdleCause;

constexpr double kLeastCoveredShare = 0.25;
// A last short batch and evaluation each recompile once, and a long run pays that back.
constexpr std::size_t kFewestRecompiles = 4;

constexpr std::string_view kSeeLines = "See which lines it goes to: stoker analyze --view lines";

struct Wording {
  std::string_view during;
  std::string_view next;
};

constexpr EnumMap<IdleCause, Wording> kIdleWordings{{{
    {"while the host waits for data",
     "Give the DataLoader more workers, or make each sample cheaper."},
    {"while the host launches kernels",
     "The kernels are short beside their launches. Try a larger batch, torch.compile or CUDA "
     "graphs."},
    {"after the host has waited for it",
     "Look for .item(), .cpu(), printed tensors, blocking copies and synchronize() in the loop."},
    {"while the host allocates memory",
     "Remove empty_cache() from the loop, or set "
     "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True."},
    {"while checkpoints are saved", "Save less often, or in the background."},
    {"while Python collects garbage", "Call gc.freeze() once before the loop."},
    {"while the host runs other code",
     "Look at what the host does between launches: a profile with Python stacks names the "
     "functions."},
    {"though its work had been launched", ""},
    {"for reasons that this input does not show", ""},
}}};

Sentence about_communication(const analysis::AnalysedRun& run) {
  const std::optional<analysis::CommunicationSpread> spread =
      analysis::communication_spread(run.ranks);
  if (!spread)
    return {
        "The ranks wait alike, so the exchange itself is the cost. Accumulate gradients under "
        "no_sync(), or take larger batches."};
  const std::string slow = std::to_string(spread->least_rank);
  return {"The others wait for rank {}. See where its time goes: stoker analyze --ranks {}",
          {slow, slow}};
}

Verdict gpu_verdict(const analysis::AnalysedRun& run, const analysis::GpuLedger& gpu) {
  const auto fraction = [&](Duration part) { return share(part, gpu.span); };
  const Duration worst = std::max({gpu.idle(), gpu.communication, gpu.memory});
  if (gpu.unobserved > worst && fraction(gpu.unobserved) >= kNotableShare) {
    return {
        {"{} of the GPU's time is missing from this input.", {Share{fraction(gpu.unobserved)}}}};
  }
  if (fraction(worst) < kNotableShare) {
    return {{"The GPU is well fed: it computes {} of the time.", {Share{fraction(gpu.compute)}}},
            Sentence{"Any gain is now in the kernels themselves: lower precision, fusion."}};
  }
  if (worst == gpu.communication) {
    return {{"The GPU spends {} of the time in communication that no computing overlaps.",
             {Share{fraction(worst)}}},
            analysis::communication_spread(run.ranks)
                ? about_communication(run)
                : Sentence{"Look for a rank that the others wait for, with --view waits on all "
                           "ranks' traces. Then overlap or shrink the collectives."},
            fraction(worst),
            {"straggler", "exposed-communication", "data-parallel"}};
  }
  if (worst == gpu.memory) {
    return {{"The GPU spends {} of the time on copies that no computing overlaps.",
             {Share{fraction(worst)}}},
            Sentence{"Copy less, or from pinned memory on a second stream."},
            fraction(worst),
            {"pageable-copy"}};
  }
  const IdleCause cause = *std::ranges::max_element(
      kEvery<IdleCause>, {}, [&](IdleCause c) { return gpu.idle_by_cause[c]; });
  const Wording& wording = kIdleWordings[cause];
  const bool mostly = share(gpu.idle_by_cause[cause], worst) > 0.5;
  const bool has_rule =
      cause == IdleCause::kData || cause == IdleCause::kCheckpoint || cause == IdleCause::kGc;
  Verdict verdict{.text = {"The GPU sits idle {} of the time, {} {}.",
                           {Share{fraction(worst)}, std::string{mostly ? "mostly" : "above all"},
                            std::string{wording.during}}},
                  .lost_share = has_rule ? 0 : fraction(gpu.idle_by_cause[cause]),
                  .answered_by = {"launch-bound", "small-batch", "blocking-sync", "pageable-copy",
                                  "allocation", "data-parallel", "straggler"}};
  if (cause == IdleCause::kHost) verdict.answered_by = {"host-work", "straggler"};
  if (!wording.next.empty()) verdict.next = Sentence{std::string{wording.next}};
  const analysis::HotLines& lines = run.ranks.front().hot_lines;
  if (cause == IdleCause::kSync && !lines.blocking.empty()) {
    verdict.next = {
        "The longest waits are at {}. Defer or remove them, and see the rest with: stoker analyze "
        "--view blocking",
        {lines.blocking.front().cost.site}};
  }
  if (cause == IdleCause::kAllocation && run.ranks.front().steps.count < 2)
    verdict.next = {"In so short an input that may be start-up. Trace a few later steps."};
  if (cause == IdleCause::kHost && lines.other > Duration{})
    verdict.next = {std::string{kSeeLines}};
  return verdict;
}

Sentence about_other_code(const analysis::RankSummary& rank) {
  if (const double loading = share(rank.stalls.background_loading, rank.stalls.window);
      loading > 0.5) {
    return {"The loop may be waiting for another thread, which reads a DataLoader {} of the time.",
            {Share{loading}}};
  }
  if (!rank.has_cpu_time) {
    return {
        "Profile with with_stack=True, or use stoker run, to see checkpoints, collections and "
        "workers' restarts."};
  }
  if (rank.hot_lines.other > Duration{} && rank.setup.uses_cuda != true)
    return {std::string{kSeeLines}};
  return {rank.setup.uses_cuda == true ? "Look at what else the loop does. On a GPU this includes "
                                         "waiting for it, in .item() or .cpu()."
                                       : "Look at what else the loop does in each step: logging, "
                                         "metrics, the loss, building batches."};
}

Verdict host_verdict(const analysis::AnalysedRun& run, const analysis::HostLedger& host) {
  const auto fraction = [&](PhaseKind kind) {
    return share(host.time[kind].value_or(Duration{}), host.span);
  };
  const analysis::RankSummary& rank = run.ranks.front();
  const double model = fraction(PhaseKind::kForward) + fraction(PhaseKind::kBackward) +
                       fraction(PhaseKind::kOptimizer);
  if (!rank.has_cpu_time && (model == 0 || rank.steps.count == 0)) {
    return {{"This input shows no GPU work and no training loop."},
            Sentence{"See what it does hold with: --view operators,ranges,calls"}};
  }

  // Some code between the calls is part of any loop.
  const double other = fraction(PhaseKind::kOther) < model / 2 ? 0 : fraction(PhaseKind::kOther);
  const double communication = fraction(PhaseKind::kCommunication);
  const double evaluation = fraction(PhaseKind::kEvaluation);
  const double data = fraction(PhaseKind::kData);
  const double worst = std::max({other, communication, evaluation, data});
  if (worst < kNotableShare && rank.usage && rank.usage->is_crowded_out()) {
    return {{"Other processes took cores that the job was waiting for."},
            Sentence{"Give it cores of its own, or use fewer threads: one that has to wait holds "
                     "up the others."}};
  }
  if (worst < kNotableShare) {
    return {
        {"No stall was found: {} of the host's time is the model's own work.", {Share{model}}},
        Sentence{
            "Any gain is now in the model itself: batch size, precision, threads, torch.compile."}};
  }
  // These three yield to any finding, which says more: the awaited rank's cause, or the loader's.
  if (worst == communication)
    return {{"Communication between ranks takes {} of the time.", {Share{worst}}},
            about_communication(run)};
  if (worst == data && std::ranges::none_of(rank.stalls.loaders, too_quick_for_workers))
    return {{"Getting batches takes {} of the time.", {Share{worst}}}};
  if (worst == data) {
    return {
        {"Getting batches takes {} of the time, in waits of a few milliseconds.", {Share{worst}}},
        Sentence{"That is about what any loader costs a batch, so more workers will not help. "
                 "Larger batches would."}};
  }
  if (worst == evaluation) return {{"Evaluation takes {} of the time.", {Share{worst}}}};
  return {{"{} of the time goes to code outside the model, the optimizer and the loop's fetches.",
           {Share{worst}}},
          about_other_code(rank),
          worst,
          {"host-work", "small-batch"}};
}

/// The ledgers leave the steps that compile out, which is right only while they are few.
std::optional<Verdict> recompile_verdict(const analysis::AnalysedRun& run) {
  for (const analysis::RankSummary& rank : run.ranks) {
    if (!rank.host_time || rank.compile.recompiles < kFewestRecompiles) continue;
    const Duration first_time = rank.compile.time - rank.compile.recompile_time;
    const double fraction =
        std::min(1.0, share(rank.compile.recompile_time, rank.host_time->span - first_time));
    if (fraction < kNotableShare) continue;
    return Verdict{
        {"Recompiling takes {} of the time.", {Share{fraction}}},
        Sentence{"If shapes vary, pad them to a few sizes, or compile with dynamic=True."},
        // A finding's share is of the other steps alone, and so is this.
        fraction / std::max(1 - fraction, 1e-9)};
  }
  return std::nullopt;
}

}  // namespace

Verdict verdict_from_ledgers(const analysis::AnalysedRun& run) {
  if (std::optional<Verdict> recompiling = recompile_verdict(run)) return *recompiling;
  const std::optional<analysis::GpuLedger> gpu = analysis::mean_steady_gpu(run.ranks);
  const std::optional<analysis::HostLedger> host = analysis::mean_steady_host(run.ranks);
  // The GPU's ledger says little of a run that it covers little of.
  const bool in_windows = std::ranges::any_of(
      run.ranks, [](const analysis::RankSummary& r) { return r.windows.has_value(); });
  if (gpu && host && run.source.complete && !in_windows &&
      share(gpu->span, host->span) < kLeastCoveredShare) {
    return {
        {"The GPU was in use for only {} of the {} that the host ran.", {gpu->span, host->span}}};
  }
  if (gpu) return gpu_verdict(run, *gpu);
  if (in_windows) return {{"The GPU was not traced in these steps."}};
  if (run.source.format != Format::kStoker && !run.source.complete) {
    return {
        {"This trace is incomplete and has no GPU work, so how well a GPU was fed is unknown."}};
  }
  return host ? host_verdict(run, *host) : Verdict{{"No training was seen."}};
}

}  // namespace stoker::diagnose
