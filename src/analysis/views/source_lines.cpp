// The user's lines: where Python's stacks were sampled, and where the host waited for the GPU.

#include <algorithm>
#include <map>

#include "analysis/hot_lines.h"
#include "analysis/views/row_list.h"
#include "analysis/views/tally.h"

namespace stoker::analysis {
namespace {

constexpr std::size_t kLinesOfRank = 200;

IntervalSet wanted_time(const AnalysedRank& analysed) {
  IntervalSet parts = analysed.steps().steady_time();
  if (parts.empty()) parts.append(analysed.window().within(analysed.extent().value_or(Interval{})));
  return parts;
}

void add_lines(const AnalysedRank& analysed, std::vector<Row>& rows) {
  struct Line {
    Duration time{};
    std::size_t count = 0;
    std::map<std::string, Duration> callers;
  };
  const IntervalSet parts = wanted_time(analysed);
  std::map<std::pair<std::string_view, Site>, Line> lines;
  for (const SampledStack& samples : sampled_stacks(analysed, parts)) {
    const std::vector<Site>& calls = samples.stack.calls;
    if (calls.empty()) continue;
    Line& line = lines[{samples.in_worker ? "workers" : kPhaseNames[samples.phase], calls.back()}];
    line.time = std::min(line.time + samples.time, kMaxEventLength);
    line.count += samples.count;
    if (calls.size() == 1) continue;
    const Site& caller = calls[calls.size() - 2];
    Duration& through = line.callers[caller.function + ":" + std::to_string(caller.line)];
    through = std::min(through + samples.time, kMaxEventLength);
  }
  for (const auto& [key, line] : lines) {
    const auto& [phase, site] = key;
    rows.push_back({phase, line.time, percent(line.time, parts.total()), line.count, site.line,
                    site.function, key_of_largest(line.callers), site.file});
  }
  std::ranges::stable_sort(rows,
                           [](const Row& a, const Row& b) { return b[1].value < a[1].value; });
  rows.resize(std::min(rows.size(), kLinesOfRank));
}

void add_blocking(const AnalysedRank& analysed, std::vector<Row>& rows) {
  IntervalSet parts;
  parts.append(analysed.window());
  for (const auto& [call, cost] : blocking_lines(analysed, parts))
    rows.push_back(
        {call, cost.count, cost.time, cost.site.line, cost.site.function, cost.site.file});
}

}  // namespace

std::unique_ptr<View> lines_view() {
  return rows_by_rank({"phase", "estimated_us", "share_percent", "stack_samples", "line",
                       "function", "called_from", "file"},
                      add_lines);
}

std::unique_ptr<View> blocking_view() {
  return rows_by_rank({"call", "count", "total_us", "line", "function", "file"}, add_blocking);
}

}  // namespace stoker::analysis
