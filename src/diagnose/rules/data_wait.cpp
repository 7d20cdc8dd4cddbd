#include <algorithm>
#include <cmath>

#include "base/statistics.h"
#include "diagnose/rules.h"

namespace stoker::diagnose {
namespace {

using analysis::LoaderStalls;
using namespace std::chrono_literals;

// Receiving a few plain tensors from a worker takes up to this long. So that much is no fault of a
// loader with workers, and workers cannot win it back for one without.
constexpr Duration kOrdinaryHandover = 4ms;
// Every loader costs something. Waits that short are a finding only from this share on.
constexpr double kMinShareOfShortWaits = 0.25;
// One wait is weak evidence, and has to be this large a share.
constexpr double kMinShareOfLoneWait = 0.15;
// Past this share, the cores are better given to loading than to a model that runs on them.
constexpr double kLoaderDominates = 0.6;
// Loading that uses less of a core than this is waiting for a disk or a network.
constexpr double kWaitingCpuShare = 0.5;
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

Duration curable(const LoaderStalls& stalls) {
  return stalls.batches.lost - stalls.handovers.lost + lost_to_slow_handovers(stalls);
}

bool too_quick_for_workers(const LoaderStalls& stalls) {
  return mean(stalls.batches.wait, stalls.batches.count) < kOrdinaryHandover;
}

Duration lost_to_loaders(const RankSummary& rank) {
  Duration lost{};
  std::size_t waits = 0;
  for (const LoaderStalls& stalls : rank.stalls.loaders) {
    if (too_quick_for_workers(stalls) &&
        share(curable(stalls), rank.stalls.window) < kMinShareOfShortWaits)
      continue;
    lost += curable(stalls);
    waits += stalls.batches.count;
  }
  return waits > 1 || share(lost, rank.stalls.window) >= kMinShareOfLoneWait ? lost : Duration{};
}

/// The share of a core that loading uses: the training thread's, or each worker's.
std::optional<double> cpu_share(const RankSummary& rank, const LoaderStalls& stalls) {
  const Loader& loader = stalls.loader;
  if (!rank.has_cpu_time || !loader.workers) return std::nullopt;
  if (*loader.workers <= 0) return std::min(1.0, share(stalls.batch_cpu, stalls.batches.wait));
  if (loader.worker_wall == Duration{}) return std::nullopt;
  return std::min(1.0, share(loader.worker_cpu, loader.worker_wall) / *loader.workers);
}

/// How many make batches as fast as the rest of the step uses them.
double workers_to_keep_up(const RankSummary& rank, const LoaderStalls& stalls) {
  const Duration all = rank.stalls.window - rank.stalls.evaluation;
  const Duration rest = std::max(all - stalls.batches.lost, Duration{1});
  const int workers = stalls.loader.workers.value_or(0);
  return std::ceil(workers > 0 ? workers * share(all, rest) : share(stalls.batches.wait, rest));
}

/// This rank's share of its host's cores, less those that the model itself keeps busy.
std::optional<double> cores_for_workers(const AnalysedRun& run, const RankSummary& rank) {
  if (!rank.setup.cores) return std::nullopt;
  const auto neighbours =
      rank.world_size ? std::ranges::count(run.ranks, rank.host, &RankSummary::host) : 1;
  const int model = rank.setup.uses_cuda == true ? 1 : rank.setup.threads.value_or(1);
  return std::floor(*rank.setup.cores / static_cast<double>(neighbours)) - model;
}

Sentence set_workers(const LoaderStalls& stalls, double workers) {
  Sentence fix{"DataLoader(..., num_workers={}, persistent_workers=True)",
               {std::to_string(std::llround(workers))}};
  if (stalls.loader.iterable == true && !stalls.loader.has_workers) {
    fix += {". Each worker gets a copy of an iterable data set, so split it by get_worker_info()."};
  }
  return fix;
}

/// None if there are too few samples to go by.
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

Sentence make_cheaper(const RankSummary& rank, const LoaderStalls& stalls) {
  std::string code;
  for (const Site& site : stalls.code) code += (code.empty() ? "" : " or ") + site.function;
  if (const auto lines = slowest_lines(rank, stalls); !lines.empty())
    code = lines.front().site.function;
  return {
      "Make {} cheaper: do once, before training, what is the same in every epoch, and the rest on "
      "whole batches. ",
      {code.empty() ? "each sample" : code}};
}

Sentence without_free_cores(const RankSummary& rank, const LoaderStalls& stalls) {
  Sentence fix = make_cheaper(rank, stalls);
  const double cores = std::floor(rank.setup.cores.value_or(1));
  fix += {"{} alone will not help: no core is free (of {}).",
          {std::string{stalls.loader.has_workers ? "More workers" : "Workers"},
           count(std::llround(cores))}};
  const bool model_holds_cores =
      rank.setup.uses_cuda != true && rank.setup.threads > 1 && cores > 1;
  if (model_holds_cores && share(stalls.batches.lost, rank.stalls.window) > kLoaderDominates) {
    fix += {" Or free some: torch.set_num_threads({}), with num_workers={}.",
            {std::to_string(std::llround(std::ceil(cores / 4))),
             std::to_string(std::llround(std::min(cores, kMaxWorkers)))}};
  }
  return fix;
}

Sentence fix_for(const AnalysedRun& run, const RankSummary& rank, const LoaderStalls& stalls) {
  const Loader& loader = stalls.loader;
  const double needed = workers_to_keep_up(rank, stalls);
  if (2 * lost_to_slow_handovers(stalls) > curable(stalls)) {
    return {
        "More workers will not help: the batches are ready, and the time goes into receiving them. "
        "Have collate_fn return a few large tensors, not many small ones or Python objects."};
  }
  if (stalls.iterates_for_each_batch) return {std::string{kKeepTheIterator}};
  if (loader.dataset == "TensorDataset" && !loader.has_workers && loader.batch_size &&
      stalls.code.empty()) {
    return {
        "The samples are in memory but are picked one by one. Take each batch at once: "
        "DataLoader(dataset, "
        "batch_size=None, sampler=BatchSampler(RandomSampler(dataset), {}, drop_last=False))",
        {std::to_string(*loader.batch_size)}};
  }
  if (too_quick_for_workers(stalls) && !loader.has_workers &&
      cpu_share(rank, stalls).value_or(1) >= kWaitingCpuShare) {
    return make_cheaper(rank, stalls) +=
           {"Workers will not help: receiving a batch from one takes about as long."};
  }
  if (!loader.workers && rank.has_cpu_time) {  // The job's own "data" range.
    return make_cheaper(rank, stalls) +=
           {"Or prepare the next batch on another thread or process."};
  }
  if (!loader.workers) {
    return {
        "Give the DataLoader about {} times as many workers (num_workers), if the machine has the "
        "cores. Otherwise make each sample cheaper, or decode on the GPU.",
        {count(std::llround(std::clamp(needed + 1, 2.0, kMaxWorkers)))}};
  }
  // One to spare, since batches do not all take equally long.
  const double most = std::max(kMaxWorkers, 2.0 * *loader.workers);
  const double wanted = std::min(needed + 1, most);
  const std::optional<double> cores = cores_for_workers(run, rank);
  if (!cores) return set_workers(stalls, std::max<double>(wanted, kWorkersToTry));

  // Workers that outnumber the cores get less than a core each without waiting for anything else.
  const double busy = cpu_share(rank, stalls).value_or(1);
  const bool crowded = busy * *loader.workers >= kWaitingCpuShare * std::max(*cores, 1.0);
  if (busy < kWaitingCpuShare && !crowded) return set_workers(stalls, wanted);
  if (*cores <= *loader.workers) return without_free_cores(rank, stalls);
  return set_workers(stalls, std::min(wanted, *cores));
}

Sentence describe_loader(const RankSummary& rank, const LoaderStalls& stalls) {
  const Loader& loader = stalls.loader;
  Sentence text{"{} of waiting a batch, with ", {mean(stalls.batches.wait, stalls.batches.count)}};
  text += loader.workers
              ? Sentence{"num_workers={}", {std::to_string(*loader.workers)}}
              : Sentence{loader.has_workers ? "workers" : "a loader of unknown settings"};
  if (const std::optional<double> busy = cpu_share(rank, stalls)) {
    text += {loader.has_workers ? "; each is on a core {} of the time" : "; {} of it is CPU work",
             {Share{*busy}}};
  }
  return text;
}

}  // namespace

std::optional<Finding> data_wait(const AnalysedRun& run) {
  const std::optional<Affected> affected = affected_ranks(run, lost_to_loaders);
  if (!affected) return std::nullopt;
  const RankSummary& rank = *affected->worst;
  const LoaderStalls& stalls = *std::ranges::max_element(rank.stalls.loaders, {}, curable);

  Finding finding = affected->finding;
  finding.id = "data-wait";
  finding.title = std::string{rank.stalls.on_gpu ? "The GPU waits" : "Training waits"} +
                  (stalls.loader.has_workers ? " for the loader's workers"
                                             : " while the main process loads data");
  finding.verdict = verdict_of(run, *affected, "waits for data");
  finding.evidence = {cost_per_step(*affected), describe_loader(rank, stalls)};
  if (stalls.site) finding.where.push_back(*stalls.site);
  const std::vector<analysis::LineCost> lines = slowest_lines(rank, stalls);
  const bool one_file = std::ranges::all_of(lines, [&](const analysis::LineCost& line) {
    return line.site.file == lines.front().site.file;
  });
  for (const analysis::LineCost& line : lines) {
    const bool first = &line == lines.data();
    if (first) finding.evidence.push_back({"By samples, "});
    finding.evidence.back() +=
        {first ? "{} goes to {}" : ", {} to {}",
         {Share{share(line.time, rank.hot_lines.making.at(stalls.id))},
          one_file ? Figure{"line " + std::to_string(line.site.line)} : Figure{line.site}}};
    finding.where.push_back(line.site);
  }
  if (lines.empty())
    finding.where.insert(finding.where.end(), stalls.code.begin(), stalls.code.end());
  finding.fix = fix_for(run, rank, stalls);
  return finding;
}

}  // namespace stoker::diagnose
