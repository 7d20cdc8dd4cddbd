#include "analysis/totals.h"

#include <vector>

#include "base/statistics.h"

namespace stoker::analysis {
namespace {

template <typename Number>
std::optional<Number> sum_of(std::span<const RankSummary> ranks,
                             std::optional<Number> StepSummary::* figure) {
  Number sum = 0;
  for (const RankSummary& rank : ranks) {
    const std::optional<Number>& own = rank.steps.*figure;
    if (!own) return std::nullopt;
    sum += *own;
  }
  return ranks.empty() ? std::nullopt : std::optional{sum};
}

}  // namespace

std::optional<GpuLedger> mean_steady_gpu(std::span<const RankSummary> ranks) {
  std::vector<GpuLedger> ledgers;
  for (const RankSummary& rank : ranks) {
    for (const GpuSummary& gpu : rank.gpus) {
      if (gpu.steady && gpu.steady->span > Duration{}) ledgers.push_back(*gpu.steady);
    }
  }
  if (ledgers.empty()) return std::nullopt;
  GpuLedger result;
  for (const GpuLedger& ledger : ledgers) {
    for (const auto entry : {&GpuLedger::span, &GpuLedger::compute, &GpuLedger::communication,
                             &GpuLedger::memory, &GpuLedger::unobserved}) {
      result.*entry += mean(ledger.*entry, ledgers.size());
    }
    for (const IdleCause cause : kEvery<IdleCause>) {
      result.idle_by_cause[cause] += mean(ledger.idle_by_cause[cause], ledgers.size());
    }
  }
  return result;
}

std::optional<HostLedger> mean_steady_host(std::span<const RankSummary> ranks) {
  std::vector<HostLedger> ledgers;
  for (const RankSummary& rank : ranks) {
    if (rank.steady_time && rank.steady_time->span > Duration{})
      ledgers.push_back(*rank.steady_time);
  }
  if (ledgers.empty()) return std::nullopt;
  HostLedger result;
  for (const HostLedger& ledger : ledgers) {
    result.span += mean(ledger.span, ledgers.size());
    for (const PhaseKind kind : kEvery<PhaseKind>) {
      if (const std::optional<Duration>& time = ledger.time[kind]) {
        result.time[kind] = result.time[kind].value_or(Duration{}) + mean(*time, ledgers.size());
      }
    }
  }
  return result;
}

std::optional<CommunicationSpread> communication_spread(std::span<const RankSummary> ranks) {
  constexpr double kNotableSpread = 0.1;
  std::vector<std::pair<double, int>> waits;
  for (const RankSummary& rank : ranks) {
    if (const std::optional<GpuLedger> gpu = mean_steady_gpu({&rank, 1})) {
      waits.emplace_back(share(gpu->communication, gpu->span), rank.rank);
    } else if (const std::optional<HostLedger>& host = rank.steady_time) {
      waits.emplace_back(
          share(host->time[PhaseKind::kCommunication].value_or(Duration{}), host->span), rank.rank);
    }
  }
  if (waits.empty()) return std::nullopt;
  const auto [least, most] = std::ranges::minmax(waits);
  if (most.first - least.first < kNotableSpread || least.second == most.second) return std::nullopt;
  return CommunicationSpread{least.first, most.first, least.second, most.second};
}

std::optional<std::int64_t> total_samples(std::span<const RankSummary> ranks) {
  return sum_of(ranks, &StepSummary::samples);
}

std::optional<double> total_samples_per_second(std::span<const RankSummary> ranks) {
  return sum_of(ranks, &StepSummary::samples_per_second);
}

}  // namespace stoker::analysis
