#include "usage/logs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"
#include "usage/smi/log.h"

namespace stoker::usage {
namespace {

/// A step of more than so many usual ones is a gap.
constexpr double kGapSteps = 3;

/// A spreadsheet cuts times to the minute. Samples that then share one are spread over it.
void spread_rounded(std::vector<Sample>& samples) {
  const auto is_rounded_to = [&](double unit) {
    return std::ranges::all_of(samples,
                               [&](const Sample& one) { return std::fmod(one.at, unit) == 0; });
  };
  if (!is_rounded_to(1)) return;
  const double unit = is_rounded_to(60) ? 60 : 1;
  std::map<std::ptrdiff_t, std::size_t> sizes;
  const auto each_run = [&](const auto& take) {
    for (auto first = samples.begin(); first != samples.end();) {
      const auto last = std::find_if(first, samples.end(),
                                     [&](const Sample& one) { return one.at != first->at; });
      take(first, last - first);
      first = last;
    }
  };
  each_run(
      [&](auto /*first*/, std::ptrdiff_t size) { sizes[size] += static_cast<std::size_t>(size); });
  const std::ptrdiff_t usual =
      std::ranges::max_element(sizes, {}, [](const auto& entry) { return entry.second; })->first;
  each_run([&](auto first, std::ptrdiff_t size) {
    const double step = unit / static_cast<double>(std::max(size, usual));
    // The log began somewhere in its first minute.
    const std::ptrdiff_t skipped = first == samples.begin() ? std::max(size, usual) - size : 0;
    for (std::ptrdiff_t i = 0; i < size; ++i)
      first[i].at += step * static_cast<double>(i + skipped);
  });
}

std::optional<double> median_step(const std::vector<Sample>& samples, std::size_t from,
                                  std::size_t to) {
  std::vector<double> steps;
  for (std::size_t i = from + 1; i < std::min(to, samples.size()); ++i) {
    if (samples[i].at > samples[i - 1].at) steps.push_back(samples[i].at - samples[i - 1].at);
  }
  if (steps.empty()) return std::nullopt;
  const auto middle = steps.begin() + static_cast<std::ptrdiff_t>((steps.size() - 1) / 2);
  std::ranges::nth_element(steps, middle);
  return *middle;
}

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
    use.tally.add(samples[i], states[i], length);
  }
  if (usual) {
    const double gaps = samples.back().at + length - samples.front().at - use.tally.all_seconds();
    use.gap_seconds = gaps < *usual ? 0 : gaps;
  }
  if (!first_hang.empty()) {
    account.warnings.push_back(
        {"likely-hung", fmt::format("{} was likely hung: {}. That time counts as idle.",
                                    use.gpu.label(), first_hang)});
  }
  return use;
}

bool is_same_gpu(const GpuName& a, const GpuName& b) {
  const auto agree = [](const std::string& x, const std::string& y) {
    return x.empty() || y.empty() || x == y;
  };
  return a.index == b.index && a.host == b.host && agree(a.uuid, b.uuid) && agree(a.model, b.model);
}

void join(std::vector<smi::Series>& all, smi::Series series) {
  if (!std::ranges::is_sorted(series.samples, {}, &Sample::at))
    std::ranges::stable_sort(series.samples, {}, &Sample::at);
  if (series.is_dated) spread_rounded(series.samples);
  const auto same = std::ranges::find_if(all, [&](const smi::Series& other) {
    return is_same_gpu(other.gpu, series.gpu) && other.is_dated == series.is_dated;
  });
  if (same == all.end()) return all.push_back(std::move(series));
  std::vector<Sample>& samples = same->samples;
  if (!series.is_dated) {
    const double shift =
        samples.back().at + median_step(samples, 0, 100).value_or(1) - series.samples.front().at;
    for (Sample& sample : series.samples) sample.at += shift;
  }
  const auto middle = samples.insert(samples.end(), series.samples.begin(), series.samples.end());
  std::ranges::inplace_merge(samples, middle, {}, &Sample::at);
}

}  // namespace

Account read_logs(const std::vector<std::filesystem::path>& files, const LogHints& hints) {
  Account account{.source = "logs"};
  std::vector<smi::Series> all;
  for (const std::filesystem::path& file : files) {
    for (smi::Series& series : smi::read_log(file, hints, account.warnings))
      join(all, std::move(series));
  }
  std::ranges::stable_sort(all, {}, [](const smi::Series& series) {
    return std::tie(series.gpu.host, series.gpu.index);
  });
  for (const smi::Series& series : all) {
    account.gpus.push_back(tally_of(series, hints, account));
    if (!series.is_dated) continue;
    account.from = std::min(account.from.value_or(INFINITY), series.samples.front().at);
    account.to = std::max(account.to.value_or(0), series.samples.back().at);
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
