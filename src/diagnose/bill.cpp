#include "diagnose/bill.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/totals.h"
#include "base/text.h"

namespace stoker::diagnose {
namespace {

constexpr double kHighestPrice = 1e9;
constexpr std::size_t kLongestCurrency = 8;

struct Devices {
  bool gpus;
  double count;
  double ranks_over_seen;
};

Devices devices_of(const analysis::AnalysedRun& run) {
  std::set<std::optional<std::string>> hosts;
  std::set<std::pair<int, int>> gpus;
  double ranks = 0;
  for (const analysis::RankSummary& rank : run.ranks) {
    hosts.insert(rank.host);
    for (const analysis::GpuSummary& gpu : rank.gpus) gpus.insert({rank.rank, gpu.index});
    if (rank.gpus.empty() && rank.setup.uses_cuda == true) gpus.insert({rank.rank, 0});
    ranks = std::max<double>(ranks, rank.world_size.value_or(0));
  }
  const double more =
      std::max(1.0, ranks / std::max(1.0, static_cast<double>(run.distinct_ranks())));
  return {
      !gpus.empty(),
      gpus.empty() ? static_cast<double>(hosts.size()) : static_cast<double>(gpus.size()) * more,
      more};
}

/// Windows of one rank follow each other.
Duration time_covered(const analysis::AnalysedRun& run, bool steps_only) {
  std::map<int, Duration> by_rank;
  for (const analysis::RankSummary& rank : run.ranks) {
    Duration time =
        steps_only ? rank.stalls.window : rank.host_time.value_or(analysis::HostLedger{}).span;
    for (const analysis::GpuSummary& gpu : rank.gpus)
      time = std::max(time,
                      (steps_only ? gpu.steady : gpu.ledger).value_or(analysis::GpuLedger{}).span);
    by_rank[rank.rank] += time;
  }
  Duration longest{};
  for (const auto& entry : by_rank) longest = std::max(longest, entry.second);
  return longest;
}

}  // namespace

Price parse_price(std::string_view text) {
  constexpr std::string_view kNumber = "0123456789.,";
  const std::size_t first = std::min(text.find_first_of(kNumber), text.size());
  const std::size_t end = std::min(text.find_first_not_of(kNumber, first), text.size());
  std::string digits{text.substr(first, end - first)};
  std::string currency = std::string{text.substr(0, first)}.append(before(text.substr(end), "/"));
  std::erase(currency, ' ');
  const std::string refusal = "--price " + std::string{text};
  if (contains(digits, ".")) std::erase(digits, ',');
  if (after(digits, ",").size() == 3)
    throw Error{refusal + " could be thousands or a fraction", "Write it without the comma."};
  std::ranges::replace(digits, ',', '.');
  const std::optional<double> amount = leading_number<double>(digits);
  const bool hourly = is_one_of(ascii_lower(after(text, "/")), {"", "h", "hr", "hour"});
  if (!amount || *amount > kHighestPrice || std::ranges::count(digits, '.') > 1 || !hourly ||
      currency.size() > kLongestCurrency ||
      currency.find_first_of("-+0123456789") != std::string::npos)
    throw Error{refusal + " is not a price",
                "Give what one GPU costs for an hour, as in --price 2.50"};
  return {*amount, currency};
}

Bill make_bill(const analysis::AnalysedRun& run, const Price& price,
               std::optional<double> speedup) {
  const Devices devices = devices_of(run);
  const auto cost = [&](Duration time) {
    return price.amount * devices.count * seconds_of(time) / 3600;
  };
  const std::optional<Job>& job = run.source.job;
  const bool all_steps = std::ranges::all_of(
      run.ranks, [](const analysis::RankSummary& r) { return r.steps.count == r.steps.in_input; });
  Bill bill{.price = price,
            .of_gpus = devices.gpus,
            .devices = devices.count,
            .time = time_covered(run, false)};
  if (job && job->started && !run.ranks.empty() && run.ranks.front().steps.began > job->started) {
    const Duration before_steps =
        run.ranks.front().steps.began.value_or(Duration{}) - *job->started;
    bill.start_up = cost(before_steps);
    bill.time += before_steps;
  }
  if (job && job->duration && all_steps) bill.time = *job->duration;
  bill.total = cost(bill.time);

  const double steady = cost(time_covered(run, true));
  if (const std::optional<analysis::GpuLedger> gpu = analysis::mean_steady_gpu(run.ranks))
    bill.idle = steady * share(gpu->idle(), gpu->span);
  if (const std::optional<double> rate = analysis::total_samples_per_second(run.ranks); rate > 0)
    bill.per_million_samples =
        cost(std::chrono::seconds{1}) * 1e6 / (*rate * devices.ranks_over_seen);
  if (speedup) bill.saved_by_plan = steady * (1 - 1 / *speedup);
  return bill;
}

std::optional<Energy> energy_of(const analysis::AnalysedRun& run) {
  Energy energy;
  for (const analysis::RankSummary& rank : run.ranks) {
    for (const analysis::GpuSummary& gpu : rank.gpus) {
      if (!gpu.sensors.watts) return std::nullopt;
      energy.watts += *gpu.sensors.watts;
    }
  }
  if (energy.watts <= 0) return std::nullopt;
  if (const std::optional<double> rate = analysis::total_samples_per_second(run.ranks); rate > 0)
    energy.joules_per_sample = energy.watts / *rate;
  return energy;
}

}  // namespace stoker::diagnose
