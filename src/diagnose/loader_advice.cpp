#include "diagnose/loader_advice.h"

#include <algorithm>
#include <cmath>

#include "base/statistics.h"

namespace stoker::diagnose {
namespace {

using analysis::LoaderStalls;
// That much is no fault of a loader with workers, and workers cannot win it back for one without.
using replay::kOrdinaryHandover;

// Past this share, the cores are better given to loading than to a model that runs on them.
constexpr double kLoaderDominates = 0.6;
// Loading that uses less of a core than this is waiting for a disk or a network.
constexpr double kWaitingCpuShare = 0.5;
// A worker hands each tensor over from a thread that needs its GIL and a core. One that computes
// this share of the time often has neither to spare.
constexpr double kBusyWorker = 0.4;
// Past this many, workers' memory and start-up cost more than they are likely to give.
constexpr double kMaxWorkers = 16;
// What to try where the input does not say how many cores there are.
constexpr std::int64_t kWorkersToTry = 4;

// A line is named if it has this many samples, and this share of making a batch.
constexpr std::size_t kFewestSamples = 5;
constexpr double kLeastLineShare = 0.1;

Duration lost_to_slow_handovers(const LoaderStalls& stalls) {
  const analysis::Cost& cost = stalls.handovers;
  return mean(cost.wait, cost.count) > kOrdinaryHandover ? cost.lost : Duration{};
}

/// How many make batches as fast as the rest of the step uses them.
double workers_to_keep_up(const RankSummary& rank, const LoaderStalls& stalls) {
  const Duration all = rank.stalls.window - rank.stalls.evaluation;
  const Duration rest = std::max(all - stalls.batches.lost, Duration{1});
  const int workers = stalls.loader.workers.value_or(0);
  return std::ceil(workers > 0 ? workers * share(all, rest) : share(stalls.batches.wait, rest));
}

double ranks_beside(const ReplayedRun& run, const RankSummary& rank) {
  return rank.world_size
             ? static_cast<double>(std::ranges::count(run.ranks, rank.host, &RankSummary::host))
             : 1;
}

/// This rank's share of its host's cores, less those that the model itself keeps busy.
std::optional<double> cores_for_workers(const ReplayedRun& run, const RankSummary& rank) {
  if (!rank.setup.cores) return std::nullopt;
  const int model = rank.setup.uses_cuda == true ? 1 : rank.setup.threads.value_or(1);
  return std::floor(*rank.setup.cores / ranks_beside(run, rank)) - model;
}

void advise_workers(const LoaderStalls& stalls, double workers, Finding& finding) {
  finding.fix += {"DataLoader(..., num_workers={}, persistent_workers=True)",
                  {std::to_string(std::llround(workers))}};
  if (stalls.loader.iterable == true && !stalls.loader.has_workers) {
    finding.fix +=
        {". Each worker gets a copy of an iterable data set, so split it by get_worker_info()."};
  }
  finding.changes.push_back({Knob::kWorkers, workers});
  finding.changes.push_back({Knob::kPersistentWorkers});
}

Sentence make_cheaper(const RankSummary& rank, const LoaderStalls& stalls) {
  Sentence code{"each sample"};
  for (const Site& site : stalls.code) {
    if (&site == stalls.code.data()) code = {};
    code += {code.figures.empty() ? "{}" : " or {}", {site.function}};
  }
  if (const auto lines = slowest_lines(rank, stalls); !lines.empty())
    code = {"line {} of {}",
            {std::to_string(lines.front().site.line), lines.front().site.function}};
  return (Sentence{"Make "} += code) +=
         {" cheaper: do once, before training, what is the same in every epoch, and the rest on "
          "whole batches."};
}

void advise_without_free_cores(const ReplayedRun& run, const RankSummary& rank,
                               const LoaderStalls& stalls, double wanted, Finding& finding) {
  const double cores = std::floor(rank.setup.cores.value_or(1));
  const double own = std::floor(cores / ranks_beside(run, rank));
  const bool model_holds_cores = rank.setup.uses_cuda != true && rank.setup.threads > 1 && own > 1;
  if (model_holds_cores && share(stalls.batches.lost, rank.stalls.window) > kLoaderDominates &&
      stalls.loader.workers < own) {
    const double threads = std::ceil(own / 4);
    finding.fix +=
        {"No core is free (of {}), so take from the model's: torch.set_num_threads({}), and ",
         {count(std::llround(cores)), std::to_string(std::llround(threads))}};
    finding.changes.push_back({Knob::kThreads, threads});
    return advise_workers(stalls, std::min(own, kMaxWorkers), finding);
  }
  finding.fix = make_cheaper(rank, stalls);
  finding.changes.clear();
  finding.unpredicted = {"{} will not help here: no core is free (of {}).",
                         {std::string{stalls.loader.has_workers ? "More workers" : "Workers"},
                          count(std::llround(cores))}};
  const double enough =
      cores + (wanted - cores_for_workers(run, rank).value_or(0)) * ranks_beside(run, rank);
  if (const auto with_cores = replay::predict(
          run, {{Knob::kCores, enough}, {Knob::kWorkers, wanted}, {Knob::kPersistentWorkers}})) {
    finding.unpredicted += {" With {} cores and num_workers={}: {} as fast.",
                            {count(std::llround(enough)), std::to_string(std::llround(wanted)),
                             Factor{with_cores->speedup}}};
    // Short waits that no number of cores would end are the handing over of batches.
    if (too_quick_for_workers(stalls) && 1 - 1 / with_cores->speedup < finding.lost_share / 2)
      finding.ordinary = true;
  }
}

/// Whether the cause has a better fix than workers.
bool advise_otherwise(const ReplayedRun& run, const RankSummary& rank, const LoaderStalls& stalls,
                      Finding& finding) {
  const Loader& loader = stalls.loader;
  const bool slow_to_receive = 2 * lost_to_slow_handovers(stalls) > curable(stalls);
  if (slow_to_receive && cpu_share(rank, stalls) >= kBusyWorker) {
    finding.fix = make_cheaper(rank, stalls) += {" Or have collate_fn return fewer tensors."};
    finding.unpredicted = {
        "There is no prediction: the batches are ready, but workers that are busy or lack a core "
        "are slow to hand them over."};
  } else if (slow_to_receive) {
    finding.fix = {
        "More workers will not help: the batches are ready, and the time goes into receiving them. "
        "Have collate_fn return a few large tensors, not many small ones or Python objects."};
    finding.changes = {{Knob::kPlainBatches}};
  } else if (stalls.iterates_for_each_batch &&
             (!run.baseline || 1 - 1 / replay::likely_speedup(run, {{Knob::kKeepIterator}}) >
                                   finding.lost_share / 2)) {
    finding.fix = {std::string{kKeepTheIterator}};
    finding.changes = {{Knob::kKeepIterator}};
  } else if (loader.dataset == "TensorDataset" && !loader.has_workers && loader.batch_size &&
             stalls.code.empty()) {
    finding.fix = {
        "The samples are in memory but are picked one by one. Take each batch at once (with "
        "SequentialSampler, if they are not shuffled): "
        "DataLoader(dataset, "
        "batch_size=None, sampler=BatchSampler(RandomSampler(dataset), {}, drop_last=False))",
        {std::to_string(*loader.batch_size)}};
    finding.changes = {{Knob::kWholeBatches}};
  } else if (too_quick_for_workers(stalls) && !loader.has_workers &&
             cpu_share(rank, stalls).value_or(1) >= kWaitingCpuShare) {
    finding.fix = make_cheaper(rank, stalls);
    finding.unpredicted = {
        "Workers will not help here: receiving a batch from one takes about as long."};
  } else if (!loader.workers && rank.has_cpu_time) {  // The job's own "data" range.
    finding.fix = make_cheaper(rank, stalls) +=
        {" Or prepare the next batch on another thread or process."};
  }
  return !finding.fix.pattern.empty();
}

}  // namespace

Duration curable(const LoaderStalls& stalls) {
  return stalls.batches.lost - stalls.handovers.lost + lost_to_slow_handovers(stalls);
}

Duration lost_to_loaders(const RankSummary& rank) {
  Duration lost{};
  for (const LoaderStalls& stalls : rank.stalls.loaders) lost += curable(stalls);
  return lost;
}

bool too_quick_for_workers(const LoaderStalls& stalls) {
  return mean(stalls.batches.wait, stalls.batches.count) < kOrdinaryHandover;
}

std::optional<double> cpu_share(const RankSummary& rank, const LoaderStalls& stalls) {
  const Loader& loader = stalls.loader;
  if (!rank.has_cpu_time || !loader.workers) return std::nullopt;
  if (*loader.workers <= 0) return std::min(1.0, share(stalls.batch_cpu, stalls.batches.wait));
  if (loader.worker_wall == Duration{}) return std::nullopt;
  return std::min(1.0, share(loader.worker_cpu, loader.worker_wall) / *loader.workers);
}

std::vector<analysis::LineCost> slowest_lines(const RankSummary& rank, const LoaderStalls& stalls) {
  const auto sampled = rank.hot_lines.loading.find(stalls.id);
  if (sampled == rank.hot_lines.loading.end()) return {};
  std::vector<analysis::LineCost> lines = sampled->second;
  std::erase_if(lines, [&](const analysis::LineCost& line) {
    return line.count < kFewestSamples ||
           share(line.time, rank.hot_lines.making.at(stalls.id)) < kLeastLineShare;
  });
  return lines;
}

void advise_on_loader(const ReplayedRun& run, const RankSummary& rank, const LoaderStalls& stalls,
                      Finding& finding) {
  if (advise_otherwise(run, rank, stalls, finding)) return;
  const Loader& loader = stalls.loader;
  if (stalls.iterates_for_each_batch) {
    finding.fix = {
        "Each pass gives one batch, so none is made ahead. Read them all in one pass, and: "};
    finding.changes = {{Knob::kKeepIterator}};
  }
  // One to spare, since batches do not all take equally long.
  const double needed = workers_to_keep_up(rank, stalls) + 1;
  if (!loader.workers) {
    const double times = std::clamp(needed, 2.0, kMaxWorkers);
    finding.fix +=
        {"Give the DataLoader {} times as many workers (num_workers), if the machine has the "
         "cores. Otherwise make each sample cheaper, or decode on the GPU, as DALI does.",
         {count(std::llround(times))}};
    finding.changes.push_back({Knob::kWorkersTimes, times});
    return;
  }
  const double wanted = std::min(needed, std::max(kMaxWorkers, 2.0 * *loader.workers));
  const std::optional<double> cores = cores_for_workers(run, rank);
  if (!cores) return advise_workers(stalls, std::max<double>(wanted, kWorkersToTry), finding);

  // Workers that outnumber the cores get less than a core each without waiting for anything else.
  const double busy = cpu_share(rank, stalls).value_or(1);
  const bool crowded = busy * *loader.workers >= kWaitingCpuShare * std::max(*cores, 1.0);
  if (busy < kWaitingCpuShare && !crowded) return advise_workers(stalls, wanted, finding);
  if (*cores <= *loader.workers)
    return advise_without_free_cores(run, rank, stalls, wanted, finding);
  advise_workers(stalls, std::min(wanted, *cores), finding);
}

}  // namespace stoker::diagnose
