#include <algorithm>

#include "base/statistics.h"
#include "diagnose/loader_advice.h"

namespace stoker::diagnose {
namespace {

using analysis::LoaderStalls;

// Every loader costs something. Waits too short for workers are ordinary up to this share.
constexpr double kMinShareOfShortWaits = 0.25;
// Unless the named lines are this much of making a batch: that cost is the job's, not the loader's.
constexpr double kMostlyOwnLines = 2.0 / 3;
constexpr double kMinShareOfOwnLines = 0.2;
// One wait is weak evidence, and has to be this large a share.
constexpr double kMinShareOfLoneWait = 0.15;
// From here on, the finding's share visibly differs from the ledger's.
constexpr double kNotableReceiving = 0.03;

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

std::optional<Finding> data_wait(const ReplayedRun& run) {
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
  if (const double receiving = share(stalls.batches.lost - curable(stalls), rank.stalls.window);
      receiving >= kNotableReceiving)
    finding.evidence.push_back(
        {"Receiving batches that were ready takes another {}", {Share{receiving}}});
  if (stalls.site) finding.where.push_back(*stalls.site);
  const std::vector<analysis::LineCost> lines = slowest_lines(rank, stalls);
  const bool one_file = std::ranges::all_of(lines, [&](const analysis::LineCost& line) {
    return line.site.file == lines.front().site.file;
  });
  double in_lines = 0;
  for (const analysis::LineCost& line : lines) {
    const double part = share(line.time, rank.hot_lines.making.at(stalls.id));
    in_lines += part;
    const bool first = &line == lines.data();
    if (first) finding.evidence.push_back({"Of making a batch, "});
    finding.evidence.back() +=
        {first ? "{} goes to {}" : ", {} to {}",
         {Share{part},
          one_file ? Figure{"line " + std::to_string(line.site.line)} : Figure{line.site}}};
    finding.where.push_back(line.site);
  }
  if (lines.empty())
    finding.where.insert(finding.where.end(), stalls.code.begin(), stalls.code.end());
  const bool is_own_work = !stalls.loader.has_workers && in_lines >= kMostlyOwnLines;
  const double least_share = is_own_work ? kMinShareOfOwnLines : kMinShareOfShortWaits;
  finding.ordinary = (too_quick_for_workers(stalls) && finding.lost_share < least_share) ||
                     (stalls.batches.count <= 1 && finding.lost_share < kMinShareOfLoneWait);
  advise_on_loader(run, rank, stalls, finding);
  return finding;
}

}  // namespace stoker::diagnose
