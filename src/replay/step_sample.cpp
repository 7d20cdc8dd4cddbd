#include "replay/step_sample.h"

#include <algorithm>
#include <bit>

#include "analysis/gpu/fair_sample.h"

namespace stoker::replay {
namespace {

// Playing this many takes half a millisecond, and a diagnosis plays some fifty times.
constexpr double kMostEvents = 32'000;
// But steps differ, so this many are kept however large they are.
constexpr std::size_t kFewestSteps = 4;
// Queues of kernels and of batches need a few steps in a row to behave as they did.
constexpr std::size_t kLongestRun = 16;

template <typename Events>
double count_within(const Events& events, Interval time) {
  const auto at = [&](Instant instant) {
    return std::ranges::lower_bound(events, instant, {},
                                    [](const auto& e) { return e.time.begin; });
  };
  return static_cast<double>(at(time.end) - at(time.begin));
}

double events_within(const Rank& rank, const IntervalSet& parts) {
  double count = 0;
  for (const Interval part : parts.intervals()) {
    count += count_within(rank.phases(), part);
    for (const Gpu& gpu : rank.gpus) count += 2 * count_within(gpu.ops, part);
  }
  return count;
}

StepSample without_steps(const analysis::AnalysedRank& analysed) {
  std::optional<Interval> time;
  for (std::size_t thread = 0; thread < analysed.rank().threads.size(); ++thread) {
    const auto launches = analysed.launches(thread);
    if (launches.empty()) continue;
    const Interval own{launches.front().at,
                       analysed.rank().call(launches.back().op->launch).time.end + Duration{1}};
    time = own.hull(time.value_or(own));
  }
  if (!time) return {};
  // The end of a long input is the least likely to be start-up.
  const double excess = events_within(analysed.rank(), IntervalSet{{*time}}) / kMostEvents;
  if (excess > 1) time->begin = time->end - scaled(time->length(), 1 / excess);
  return {{{0, *time}}, IntervalSet{{*time}}};
}

}  // namespace

StepSample sample_steps(const analysis::AnalysedRank& analysed) {
  const Rank& rank = analysed.rank();
  const std::vector<analysis::Step>& all = analysed.steps().all;
  if (analysed.steps_in_input() == 0) return without_steps(analysed);

  IntervalSet fair_time;
  std::vector<std::size_t> fair;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!analysis::is_sampled(rank, all[i])) continue;
    fair.push_back(i);
    fair_time.append(all[i].time);
  }
  // Powers of two, so that one rank's choice holds another's.
  const auto stride = std::min(
      std::bit_ceil(static_cast<std::size_t>(events_within(rank, fair_time) / kMostEvents) + 1),
      std::bit_floor(std::max<std::size_t>(fair.size() / kFewestSteps, 1)));
  const std::size_t run =
      std::clamp<std::size_t>(std::bit_floor(fair.size() / stride / 2), 1, kLongestRun);
  std::vector<std::size_t> chosen = fair;
  std::erase_if(chosen, [&](std::size_t i) { return all[i].number % (run * stride) >= run; });
  if (chosen.empty() && !fair.empty()) chosen = {fair.back()};

  StepSample sample{.whole =
                        analysed.steps().summed.empty() &&
                        std::ranges::count_if(all, &analysis::Step::steady) == std::ssize(chosen)};
  for (const std::size_t i : chosen) {
    Interval time = all[i].time;
    if (i + 1 < all.size() && all[i + 1].number == all[i].number + 1 &&
        analysis::is_sampled(rank, all[i + 1]) &&
        rank.window_at(time.begin) == rank.window_at(all[i + 1].time.begin))
      time.end = all[i + 1].time.begin;
    sample.between += time.end - all[i].time.end;
    sample.steps.push_back({all[i].number, time});
    sample.parts.append(time);
  }
  return sample;
}

}  // namespace stoker::replay
