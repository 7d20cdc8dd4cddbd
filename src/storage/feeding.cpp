#include "storage/feeding.h"

#include <cmath>

#include "base/quantities.h"
#include "base/text.h"
#include "devices/kernel_files.h"
#include "replay/run.h"

namespace stoker::storage {
namespace {

void add_bytes(Demand& demand, SampleSize size, std::optional<double> read_by_job) {
  const std::optional<double> bytes = size.given     ? size.given
                                      : size.of_file ? size.of_file
                                                     : read_by_job;
  if (!(bytes > 0.0))
    throw Error{"the size of a sample in these shards is not known",
                "Give it, as in --sample-size 110kB."};
  demand.bytes_per_second = demand.samples_per_second.value_or(0) * bytes.value_or(0);
  demand.basis = size.given ? "as given" : size.of_file ? "one file" : "what the job read";
}

/// Loading's cores at the job's own pace.
std::optional<double> loading_cores(const analysis::RankSummary& rank,
                                    const analysis::LoaderStalls& stalls) {
  if (!rank.has_cpu_time) return std::nullopt;
  if (!stalls.loader.has_workers)
    return share(stalls.batch_cpu, rank.stalls.window - rank.stalls.evaluation);
  if (stalls.loader.worker_wall == Duration{}) return std::nullopt;
  return share(stalls.loader.worker_cpu, stalls.loader.worker_wall);
}

}  // namespace

Demand demand_of_run(const std::filesystem::path& recording, SampleSize size) {
  const replay::ReplayedRun run = replay::read_run({recording}, {});
  const auto rank = std::ranges::find_if(
      run.ranks, [](const auto& one) { return one.steps.samples_per_second > 0.0; });
  if (rank == run.ranks.end())
    throw Error{recording.string() + " does not show how many samples a second its job took",
                "Give that with --rate."};
  const double rate = rank->steps.samples_per_second.value_or(0);
  const analysis::Stalls& stalls = rank->stalls;
  Duration lost{};
  for (const analysis::LoaderStalls& loader : stalls.loaders) lost += loader.batches.lost;
  const double unhindered = 1 / std::max(0.001, 1 - share(lost, stalls.window - stalls.evaluation));
  Demand demand{.samples_per_second = rate * unhindered};

  const auto ranks_here =
      static_cast<double>(std::ranges::count(run.ranks, rank->host, &analysis::RankSummary::host));
  std::optional<double> read_by_job;
  for (const analysis::RankSummary& other : run.ranks) {
    if (!other.usage || other.host != rank->host) continue;
    const analysis::Usage& usage = *other.usage;
    read_by_job = (usage.disk_read_bytes_per_second.value_or(0) +
                   usage.cache_read_bytes_per_second.value_or(0)) /
                  ranks_here / rate;
    demand.memory_bytes = devices::times(usage.peak_memory_bytes, 1 / ranks_here);
  }
  add_bytes(demand, size, read_by_job);
  const auto main = std::ranges::max_element(stalls.loaders, {},
                                             [](const auto& one) { return one.batches.count; });
  if (main != stalls.loaders.end()) {
    if (main->loader.workers) demand.readers = std::max(1, main->loader.workers.value_or(1));
    // One more is the training thread's.
    if (const auto cores = loading_cores(*rank, *main)) demand.cores = 1 + (*cores * unhindered);
  }
  for (const auto& saves : stalls.saves) {
    if (saves.largest_bytes > demand.checkpoint_bytes.value_or(0))
      demand.checkpoint_bytes = saves.largest_bytes;
  }
  return demand;
}

Demand demand_of_rate(std::string_view typed, SampleSize size) {
  const std::string text = ascii_lower(typed);
  const std::size_t word = std::min({text.find("sample"), text.find("im"), text.find("file")});
  const bool counts =
      word != std::string::npos || is_one_of(letters_of(before(text, "/")), {"", "k"});
  const double rate =
      parse_bytes(counts ? std::string_view{text}.substr(0, word) : typed, "--rate");
  if (!counts) return {.bytes_per_second = rate};
  Demand demand{.samples_per_second = rate};
  add_bytes(demand, size, std::nullopt);
  return demand;
}

const Reading& enough_of(std::span<const Reading> curve) {
  const double best = std::ranges::max(curve, {}, &Reading::bytes_per_second).bytes_per_second;
  return *std::ranges::find_if(
      curve, [&](const Reading& one) { return one.bytes_per_second >= 0.9 * best; });
}

Feeding feeding_of(std::span<const Reading> curve, const Demand& demand, int gpus, int readers) {
  const double best = std::ranges::max(curve, {}, &Reading::bytes_per_second).bytes_per_second;
  Feeding feeding{.gpus = gpus,
                  .readers = readers,
                  .needed_bytes_per_second = gpus * demand.bytes_per_second,
                  .reached_bytes_per_second =
                      std::ranges::find(curve, readers, &Reading::readers)->bytes_per_second,
                  .gpus_fed = static_cast<int>(
                      std::min(1e6, best / (kFedUtilization * demand.bytes_per_second)))};
  feeding.utilization =
      std::min(1.0, feeding.reached_bytes_per_second / feeding.needed_bytes_per_second);
  const auto feeds = std::ranges::find_if(curve, [&](const Reading& one) {
    return one.bytes_per_second >= kFedUtilization * feeding.needed_bytes_per_second;
  });
  if (feeds != curve.end()) feeding.readers_needed = feeds->readers;
  if (feeding.utilization < kFedUtilization)
    feeding.limit = feeding.readers_needed > readers ? Limit::kReaders : Limit::kDevice;
  return feeding;
}

}  // namespace stoker::storage
