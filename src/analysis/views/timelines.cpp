// Views that are read off a rank's timelines: steps, the longest gaps, and overlap.

#include "analysis/gpu/kernel_names.h"
#include "analysis/views/row_list.h"
#include "analysis/views/tally.h"

namespace stoker::analysis {
namespace {

constexpr std::size_t kGapsOfGpu = 10;

void add_steps(const AnalysedRank& analysed, std::vector<Row>& rows) {
  for (const Step& step : analysed.steps().all) {
    Row& row = rows.emplace_back(Row{step.number, step.duration, step.samples, step.steady,
                                     step.time.begin - analysed.origin()});
    for (const std::optional<Duration>& time : analysed.host().ledger(step.time).time.values)
      row.emplace_back(time);
  }
}

void add_gaps(const AnalysedRank& analysed, std::vector<Row>& rows) {
  for (const GpuTimeline& timeline : analysed.gpus()) {
    const Interval window = analysed.work_of(timeline, analysed.window());
    IntervalSet all;
    for (const auto& segment : timeline.idle.segments()) all.append(segment.time.within(window));
    std::vector<Interval> longest(kGapsOfGpu);
    const auto longer = [](Interval a, Interval b) {
      return std::pair{b.length(), a.begin} < std::pair{a.length(), b.begin};
    };
    longest.erase(std::ranges::partial_sort_copy(all.intervals(), longest, longer).out,
                  longest.end());

    for (const Interval gap : longest) {
      const GpuLedger ledger = timeline.ledger(gap);
      const IdleCause cause = *std::ranges::max_element(
          kEvery<IdleCause>, {}, [&](IdleCause c) { return ledger.idle_by_cause[c]; });
      const GpuOp& next = *std::ranges::lower_bound(timeline.gpu->ops, gap.end, {},
                                                    [](const GpuOp& op) { return op.time.begin; });
      const std::optional<std::size_t> step = analysed.steps().index_at(analysed.issued_at(next));
      rows.push_back({timeline.gpu->index, gap.length(), kIdleCauseNames[cause],
                      gap.begin - analysed.origin(),
                      step ? Cell{analysed.steps().all[*step].number} : Cell{},
                      demangled(analysed.rank().names[next.name])});
    }
  }
}

void add_overlap(const AnalysedRank& analysed, std::vector<Row>& rows) {
  for (const GpuTimeline& timeline : analysed.gpus()) {
    const Interval window = analysed.work_of(timeline, analysed.window());
    const Duration all = timeline.collectives.total_within(window);
    const Duration exposed = timeline.communication.total_within(window);
    if (all > Duration{})
      rows.push_back(
          {timeline.gpu->index, all, all - exposed, exposed, percent(all - exposed, all)});
  }
}

}  // namespace

std::unique_ptr<View> steps_view() {
  std::vector<std::string> columns{"step", "duration_us", "samples", "steady", "start_us"};
  for (const std::string_view phase : kPhaseNames.values)
    columns.push_back(std::string{phase} + "_us");
  return rows_by_rank(std::move(columns), add_steps);
}

std::unique_ptr<View> gaps_view() {
  return rows_by_rank({"gpu", "duration_us", "cause", "start_us", "step", "ended_by"}, add_gaps);
}

std::unique_ptr<View> overlap_view() {
  return rows_by_rank({"gpu", "communication_us", "overlapped_us", "exposed_us", "overlap_percent"},
                      add_overlap);
}

}  // namespace stoker::analysis
