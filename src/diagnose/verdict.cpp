#include "diagnose/verdict.h"

#include <algorithm>

#include "analysis/totals.h"

namespace stoker::diagnose {
namespace {

using analysis::IdleCause;

// A smaller loss is not what a run should be described by.
constexpr double kNotableShare = 0.15;

constexpr double kLeastCoveredShare = 0.25;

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
     "Look at what the host does between operators: a profile with with_stack=True names the "
     "functions."},
    {"though its work had been launched", ""},
    {"for reasons that this input does not show", ""},
}}};

Verdict gpu_verdict(const analysis::GpuLedger& gpu) {
  const auto fraction = [&](Duration part) { return share(part, gpu.span); };
  if (fraction(gpu.unobserved) > 0.5) {
    return {{"Most of the GPU's time ({}) is missing from this input.",
             {Share{fraction(gpu.unobserved)}}}};
  }
  const Duration worst = std::max({gpu.idle(), gpu.communication, gpu.memory});
  if (fraction(worst) < kNotableShare) {
    return {{"The GPU is well fed: it computes {} of the time.", {Share{fraction(gpu.compute)}}},
            Sentence{"Any gain is now in the kernels themselves: lower precision, fusion."}};
  }
  if (worst == gpu.communication) {
    return {
        {"The GPU spends {} of the time in communication that no computing overlaps.",
         {Share{fraction(worst)}}},
        Sentence{
            "Look for a rank that the others wait for, then overlap or shrink the collectives."},
        fraction(worst)};
  }
  if (worst == gpu.memory) {
    return {{"The GPU spends {} of the time on copies that no computing overlaps.",
             {Share{fraction(worst)}}},
            Sentence{"Copy less, or from pinned memory on a second stream."},
            fraction(worst)};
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
                  .lost_share = has_rule ? 0 : fraction(gpu.idle_by_cause[cause])};
  if (!wording.next.empty()) verdict.next = Sentence{std::string{wording.next}};
  return verdict;
}

Verdict host_verdict(const analysis::AnalysedRun& run, const analysis::HostLedger& host) {
  const auto fraction = [&](PhaseKind kind) {
    return share(host.time[kind].value_or(Duration{}), host.span);
  };
  const bool gpu_unseen =
      std::ranges::any_of(run.ranks, [](const auto& rank) { return rank.setup.uses_cuda == true; });
  const double model = fraction(PhaseKind::kForward) + fraction(PhaseKind::kBackward) +
                       fraction(PhaseKind::kOptimizer);
  const double other = fraction(PhaseKind::kOther);
  const double communication = fraction(PhaseKind::kCommunication);
  const double evaluation = fraction(PhaseKind::kEvaluation);
  const double worst = std::max({other, communication, evaluation});

  if (run.source.format != Format::kStoker) {
    if (model == 0) return {{"This input shows no GPU work and no model being run."}};
    return {{"This input shows no GPU work; the host spends {} of the time in the model.",
             {Share{model}}}};
  }
  if (worst < kNotableShare || (worst == other && other < model / 2)) {
    return {
        {"No stall was found: {} of the time is the model's own work.", {Share{model}}},
        Sentence{
            "Any gain is now in the model itself: batch size, precision, threads, torch.compile."}};
  }
  if (worst == communication) {
    // The rank that they wait for has the cause, and a finding about it says more.
    return {{"Ranks wait for each other {} of the time.", {Share{worst}}},
            Sentence{"The rank that waits least is the slow one: compare the ranks' phases."}};
  }
  if (worst == evaluation) {
    return {{"Evaluation takes {} of the time.", {Share{worst}}},
            Sentence{"Evaluate less often, on fewer samples or in larger batches."},
            worst};
  }
  return {{"{} of the time goes to code outside the model, the optimizer and the DataLoader.",
           {Share{worst}}},
          Sentence{gpu_unseen ? "Look at what else the loop does. On a GPU this includes waiting "
                                "for it, in .item() or .cpu()."
                              : "Look at what else the loop does in each step: logging, metrics, "
                                "the loss, building batches."},
          worst};
}

}  // namespace

Verdict verdict_from_ledgers(const analysis::AnalysedRun& run) {
  const std::optional<analysis::GpuLedger> gpu = analysis::mean_steady_gpu(run.ranks);
  const std::optional<analysis::HostLedger> host = analysis::mean_steady_host(run.ranks);
  // The GPU's ledger says little of a run that it covers little of.
  if (gpu && host && run.source.complete && share(gpu->span, host->span) < kLeastCoveredShare) {
    return {
        {"The GPU was in use for only {} of the {} that the host ran.", {gpu->span, host->span}}};
  }
  if (gpu) return gpu_verdict(*gpu);
  return host ? host_verdict(run, *host) : Verdict{{"No training was seen."}};
}

}  // namespace stoker::diagnose
