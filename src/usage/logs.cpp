#include "usage/logs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "usage/joining.h"

namespace stoker::usage {
namespace {

/// A step of more than so many usual ones is a gap.
constexpr double kGapSteps = 3;

/// How long a sample stands for: until the next, unless there is a gap.
double length_of(const std::vector<Sample>& samples, std::size_t i, double usual) {
  constexpr std::size_t kNear = 5;
  const double next = i + 1 < samples.size() ? samples[i + 1].at - samples[i].at : INFINITY;
  if (next <= kGapSteps * usual) return next;
  // Logging may have gone on at a slower pace.
  const double before = median_step(samples, i - std::min(i, kNear), i + 1).value_or(usual);
  const double after =
      i + kNear < samples.size() ? median_step(samples, i + 1, i + 2 + kNear).value_or(usual) : 0;
  return next <= kGapSteps * std::max(before, after) ? next : before;
}

GpuUse tally_of(const smi::Series& series, const LogHints& hints, Account& account) {
  const std::vector<Sample>& samples = series.samples;
  std::optional<double> usual = median_step(samples, 0, samples.size());
  if (!usual) usual = hints.interval_seconds;
  GpuUse use{.gpu = series.gpu,
             .is_timed = usual.has_value(),
             .knows_holders = std::ranges::any_of(
                 samples, [](const Sample& one) { return one.memory_bytes.has_value(); })};
  std::vector<State> states(samples.size());
  std::string first_hang;
  Judge judge{hints.idle_below};
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const Verdict& verdict = judge.take(samples[i]);
    states[i] = verdict.counted;
    if (verdict.state != State::kHung) continue;
    if (first_hang.empty()) first_hang = judge.evidence();
    for (std::size_t j = i;
         j > 0 && states[j - 1] != State::kHung && samples[j - 1].at >= verdict.since; --j)
      states[j - 1] = State::kHung;
  }
  double length = 1;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (usual) length = length_of(samples, i, *usual);
    if (length > std::max(kGapSteps * kHourSeconds, hints.interval_seconds.value_or(0)))
      length = kHourSeconds;
    use.tally.add(samples[i], states[i], length);
  }
  if (usual) {
    const double gaps = samples.back().at + length - samples.front().at - use.tally.all_seconds();
    use.gap_seconds = gaps < std::min(*usual, kHourSeconds) ? 0 : gaps;
  }
  if (!first_hang.empty()) {
    account.warnings.push_back(
        {"likely-hung", fmt::format("{} was likely hung: {}. That time counts as idle.",
                                    use.gpu.label(), first_hang)});
  }
  return use;
}

}  // namespace

Account read_logs(const std::vector<std::filesystem::path>& files, const LogHints& hints) {
  Account account{.source = "logs"};
  std::vector<smi::Series> all;
  for (const std::filesystem::path& file : files)
    join(all, smi::read_log(file, hints, account.warnings), file, account.warnings);
  std::ranges::stable_sort(all, {}, [](const smi::Series& series) {
    return std::tie(series.gpu.host, series.gpu.index);
  });
  for (const smi::Series& series : all) {
    account.gpus.push_back(tally_of(series, hints, account));
    if (!series.is_dated) continue;
    account.from = std::min(account.from.value_or(INFINITY), series.samples.front().at);
    account.to = std::max(account.to.value_or(0), series.samples.back().at);
  }
  if (std::ranges::any_of(account.gpus, [](const GpuUse& use) {
        return use.gap_seconds > 2 * use.tally.all_seconds();
      })) {
    account.warnings.push_back(
        {"mostly-gaps",
         "Most of the time between the first sample and the last has none, and is unknown. If the "
         "rows are of several GPUs in turn, give --gpus."});
  }
  if (const auto alone = std::ranges::count(account.gpus, false, &GpuUse::is_timed); alone > 0) {
    account.warnings.push_back(
        {"one-sample", fmt::format("One sample has no length, so the hours of {} are unknown. "
                                   "Log with nvidia-smi -l, or give --interval.",
                                   counted(alone, "GPU"))});
  }
  return account;
}

}  // namespace stoker::usage
