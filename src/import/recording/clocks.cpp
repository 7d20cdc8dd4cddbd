#include "import/recording/clocks.h"

#include <algorithm>
#include <vector>

#include "base/statistics.h"

namespace stoker::import {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kFewestMeetings = 3;
// Distances that scatter more than this are not those of the same collectives.
constexpr Duration kWidestScatter = 10ms;

std::optional<Duration> shift_by(const ProcessFacts& reference, const ProcessFacts& other,
                                 std::vector<std::int64_t> ProcessFacts::* meetings) {
  const auto unix_time = [&](const ProcessFacts& facts, std::size_t i) {
    return Duration{std::clamp<std::int64_t>((facts.*meetings)[i] + facts.process.clock_offset_ns,
                                             0, kMaxNanoseconds)};
  };
  std::vector<Duration> distances;
  for (std::size_t i = 0; i < std::min((reference.*meetings).size(), (other.*meetings).size()); ++i)
    distances.push_back(unix_time(reference, i) - unix_time(other, i));
  if (distances.size() < kFewestMeetings) return std::nullopt;
  const Duration middle = median(distances).value();
  for (Duration& distance : distances) distance = std::chrono::abs(distance - middle);
  return median(std::move(distances)) <= kWidestScatter ? std::optional{middle} : std::nullopt;
}

}  // namespace

std::map<std::string, std::optional<Duration>> clock_shifts(std::span<const ProcessFacts> ranks) {
  if (ranks.empty()) return {};
  const ProcessFacts& reference = *std::ranges::min_element(ranks, {}, &ProcessFacts::rank);
  std::map<std::string, std::vector<Duration>> by_host;
  for (const ProcessFacts& rank : ranks) {
    if (rank.process.host == reference.process.host) continue;
    // A host that feeds a GPU does not wait for its collectives, so its own times say nothing.
    const std::optional<Duration> shift =
        shift_by(reference, rank,
                 rank.uses_gpu ? &ProcessFacts::gpu_meetings_ns : &ProcessFacts::host_meetings_ns);
    std::vector<Duration>& found = by_host[rank.process.host];
    if (shift) found.push_back(*shift);
  }
  std::map<std::string, std::optional<Duration>> shifts;
  for (auto& [host, found] : by_host) shifts[host] = median(std::move(found));
  return shifts;
}

}  // namespace stoker::import
