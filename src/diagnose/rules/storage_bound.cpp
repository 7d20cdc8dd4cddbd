#include <algorithm>

#include "diagnose/loader_advice.h"

namespace stoker::diagnose {
namespace {

// Even a disk that seeks for every page gives one reader this much. A loader that gets less is
// waiting for something else.
constexpr double kLeastDiskBytesPerSecond = 250e3;
constexpr double kLeastDiskPart = 0.4;
// The kernel's pressure is a mean over the cores that are not idle, so one waiting task shows less.
constexpr double kWaitOverPressure = 3;

const analysis::Usage* usage_on_host(const ReplayedRun& run, const RankSummary& rank) {
  for (const RankSummary& other : run.ranks) {
    if (other.usage && other.host == rank.host) return &*other.usage;
  }
  return nullptr;
}

/// The part of making a batch that is spent waiting for storage: neither on a core nor in line for
/// one, as far as the host saw waits for I/O.
double disk_part(const RankSummary& rank, const analysis::LoaderStalls& stalls,
                 const analysis::Usage& usage) {
  const std::optional<double> on_core = cpu_share(rank, stalls);
  // How many are making a batch at a time.
  const double makers = stalls.loader.has_workers
                            ? stalls.loader.workers.value_or(1)
                            : std::max(share(stalls.batches.wait, rank.stalls.window), 1e-3);
  if (!on_core ||
      !(usage.usual_disk_read_bytes_per_second >= std::max(makers, 1.0) * kLeastDiskBytesPerSecond))
    return 0;
  const double off_core =
      1 - *on_core - (usage.run_queue_percent.value_or(0) / 100 / std::max(makers, 1.0));
  return std::min(off_core, kWaitOverPressure * usage.io_wait_percent.value_or(100) / 100 /
                                std::min(makers, 1.0));
}

}  // namespace

std::optional<Finding> storage_bound(const ReplayedRun& run) {
  const std::optional<Affected> affected = affected_ranks(run, lost_to_loaders);
  if (!affected) return std::nullopt;
  const RankSummary& rank = *affected->worst;
  const analysis::LoaderStalls& stalls =
      *std::ranges::max_element(rank.stalls.loaders, {}, curable);
  const analysis::Usage* const usage = usage_on_host(run, rank);
  const double part = usage == nullptr ? 0 : disk_part(rank, stalls, *usage);
  if (part < kLeastDiskPart || stalls.batches.count < 2) return std::nullopt;

  Finding finding = affected->finding;
  finding.id = "storage-bound";
  finding.title = "The loader waits for the disk";
  finding.verdict = verdict_of(run, *affected, "waits for data from storage");
  finding.evidence = {cost_per_step(*affected),
                      {"The job reads {} a second from storage. Loading waits for that {} of the "
                       "time, and computes {}",
                       {Bytes{std::llround(usage->disk_read_bytes_per_second.value_or(0))},
                        Share{part}, Share{cpu_share(rank, stalls).value_or(0)}}}};
  if (stalls.site) finding.where.push_back(*stalls.site);
  finding.where.insert(finding.where.end(), stalls.code.begin(), stalls.code.end());
  finding.fix = {
      "Put the data on a faster disk or in memory (stoker stage), pack small files into shards, "
      "and limit other writers. "
      "More workers help if the storage has more to give: stoker storage DIR --like tells."};
  finding.changes = {{Knob::kFastStorage, part}};
  finding.covers = {"data-wait"};
  return finding;
}

}  // namespace stoker::diagnose
