#include "usage/account.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace stoker::usage {
namespace {

constexpr double kFullShare = 0.9;
constexpr std::size_t kMostSharers = 4;
constexpr std::size_t kMostCandidates = 200;

void add_candidate(std::vector<Sharers>& candidates, std::string name, const Tally& tally,
                   std::optional<double> gpu_memory) {
  const double held = tally.judged_seconds() - tally.seconds[State::kFree];
  const double busy = tally.seconds[State::kWorking] + tally.seconds[State::kStarved];
  if (busy <= 0 || !tally.peak_memory_bytes || gpu_memory.value_or(0) <= 0 ||
      candidates.size() == kMostCandidates)
    return;
  candidates.push_back({{std::move(name)},
                        *tally.peak_memory_bytes / gpu_memory.value_or(1),
                        tally.percent_seconds / held});
}

}  // namespace

void Tally::add(const Sample& sample, State state, double length) {
  seconds[state] += length;
  percent_seconds += length * sample.utilization.value_or(0);
  if (sample.watts) {
    joules += length * *sample.watts;
    powered_seconds += length;
  }
  if (sample.memory_bytes > peak_memory_bytes) peak_memory_bytes = sample.memory_bytes;
}

Tally& Tally::operator+=(const Tally& more) {
  for (const State state : kEvery<State>) seconds[state] += more.seconds[state];
  percent_seconds += more.percent_seconds;
  joules += more.joules;
  powered_seconds += more.powered_seconds;
  peak_memory_bytes = std::max(peak_memory_bytes, more.peak_memory_bytes);
  return *this;
}

double Tally::all_seconds() const {
  return std::reduce(seconds.values.begin(), seconds.values.end());
}

std::optional<double> Tally::idle_seconds() const {
  if (judged_seconds() <= 0) return std::nullopt;
  return seconds[State::kFree] + seconds[State::kHeldIdle] + seconds[State::kHung];
}

std::optional<double> Tally::mean_utilization() const {
  if (judged_seconds() <= 0) return std::nullopt;
  return std::round(1e6 * percent_seconds / judged_seconds()) / 1e6;
}

std::optional<double> Tally::kilowatt_hours() const {
  if (powered_seconds <= 0) return std::nullopt;
  return joules / kHourSeconds / 1000;
}

std::string GpuName::label() const {
  return host + (host.empty() ? "GPU" : " GPU") + (index ? " " + std::to_string(*index) : "");
}

std::vector<Sharers> could_share(const Account& account) {
  std::vector<Sharers> candidates;
  for (const HolderUse& job : account.jobs)
    add_candidate(candidates, job.user + ": " + job.command, job.tally, job.gpu_memory_bytes);
  for (const GpuUse& use : account.gpus) {
    if (account.jobs.empty() && use.is_timed)
      add_candidate(candidates, "the work of " + use.gpu.label(), use.tally, use.gpu.memory_bytes);
  }
  std::ranges::stable_sort(candidates, std::greater{}, &Sharers::memory_share);
  std::vector<Sharers> groups;
  for (const Sharers& one : candidates) {
    const auto group = std::ranges::find_if(groups, [&](const Sharers& others) {
      return others.names.size() < kMostSharers &&
             others.memory_share + one.memory_share <= kFullShare &&
             others.utilization + one.utilization <= 100 * kFullShare;
    });
    Sharers& joined = group == groups.end() ? groups.emplace_back() : *group;
    joined.names.push_back(one.names.front());
    joined.memory_share += one.memory_share;
    joined.utilization += one.utilization;
  }
  std::erase_if(groups, [](const Sharers& group) { return group.names.size() < 2; });
  return groups;
}

}  // namespace stoker::usage
