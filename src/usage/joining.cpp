#include "usage/joining.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/statistics.h"

namespace stoker::usage {
namespace {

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
  const std::ptrdiff_t usual = key_of_largest(sizes).value_or(1);
  each_run([&](auto first, std::ptrdiff_t size) {
    const double step = unit / static_cast<double>(std::max(size, usual));
    // The log began somewhere in its first minute.
    const std::ptrdiff_t skipped = first == samples.begin() ? std::max(size, usual) - size : 0;
    for (std::ptrdiff_t i = 0; i < size; ++i)
      first[i].at += step * static_cast<double>(i + skipped);
  });
}

bool is_same_gpu(const GpuName& a, const GpuName& b) {
  const auto agree = [](const std::string& x, const std::string& y) {
    return x.empty() || y.empty() || x == y;
  };
  return a.index == b.index && a.host == b.host && agree(a.uuid, b.uuid) && agree(a.model, b.model);
}

auto same_in(std::vector<smi::Series>& all, const smi::Series& series) {
  return std::ranges::find_if(all, [&](const smi::Series& other) {
    return is_same_gpu(other.gpu, series.gpu) && other.is_dated == series.is_dated;
  });
}

/// The sample of `series` whose time holds `at`, if there is one.
const Sample* covering(const smi::Series& series, double step, double at) {
  const auto next = std::ranges::upper_bound(series.samples, at, {}, &Sample::at);
  if (next == series.samples.begin()) return nullptr;
  const bool goes_on = next != series.samples.end() && next->at - next[-1].at <= 2 * step;
  return goes_on || at == next[-1].at ? &next[-1] : nullptr;
}

double step_of(const smi::Series& series) {
  return median_step(series.samples, 0, 1000).value_or(1);
}

/// Utilization flickers, so its means are compared. Memory does not.
bool disagree(const smi::Series& known, const smi::Series& series) {
  if (!series.is_dated || (!known.gpu.uuid.empty() && known.gpu.uuid == series.gpu.uuid))
    return false;
  const double step = step_of(known);
  double both = 0;
  double other_memory = 0;
  double more_use = 0;
  for (const Sample& one : series.samples) {
    const Sample* const other = covering(known, step, one.at);
    if (other == nullptr) continue;
    ++both;
    if (one.utilization && other->utilization) more_use += *one.utilization - *other->utilization;
    if (one.memory_bytes && other->memory_bytes &&
        std::abs(*one.memory_bytes - *other->memory_bytes) > kHeldFromBytes)
      ++other_memory;
  }
  return both >= 10 && (other_memory > 0.2 * both || std::abs(more_use) > 10 * both);
}

void extend(smi::Series& known, smi::Series series) {
  std::vector<Sample>& samples = known.samples;
  const double step = step_of(known);
  if (series.is_dated) {
    std::erase_if(series.samples,
                  [&](const Sample& one) { return covering(known, step, one.at) != nullptr; });
  } else {
    const double shift = samples.back().at + step - series.samples.front().at;
    for (Sample& sample : series.samples) sample.at += shift;
  }
  const auto middle = samples.insert(samples.end(), series.samples.begin(), series.samples.end());
  std::ranges::inplace_merge(samples, middle, {}, &Sample::at);
}

}  // namespace

std::optional<double> median_step(const std::vector<Sample>& samples, std::size_t from,
                                  std::size_t to) {
  std::vector<double> steps;
  for (std::size_t i = from + 1; i < std::min(to, samples.size()); ++i) {
    if (samples[i].at > samples[i - 1].at) steps.push_back(samples[i].at - samples[i - 1].at);
  }
  return lower_median(std::move(steps));
}

void join(std::vector<smi::Series>& all, std::vector<smi::Series> more,
          const std::filesystem::path& file, std::vector<Warning>& warnings) {
  bool is_of_other_host = false;
  for (smi::Series& series : more) {
    if (!std::ranges::is_sorted(series.samples, {}, &Sample::at))
      std::ranges::stable_sort(series.samples, {}, &Sample::at);
    if (series.is_dated) spread_rounded(series.samples);
    const auto known = same_in(all, series);
    is_of_other_host = is_of_other_host || (known != all.end() && disagree(*known, series));
  }
  if (is_of_other_host) {
    warnings.push_back(
        {"logs-differ",
         file.string() + " disagrees with another log about the same time, so it counts as another "
                         "host's. Log the column uuid to leave no doubt."});
  }
  for (smi::Series& series : more) {
    if (is_of_other_host) series.gpu.host = file.string();
    if (const auto known = same_in(all, series); known != all.end()) {
      extend(*known, std::move(series));
    } else {
      all.push_back(std::move(series));
    }
  }
}

}  // namespace stoker::usage
