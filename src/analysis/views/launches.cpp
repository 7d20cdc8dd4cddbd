// How long kernels wait between their launch and their start, and how many wait at once.

#include "analysis/gpu/kernel_names.h"
#include "analysis/views/by_name.h"
#include "analysis/views/distribution.h"
#include "analysis/views/row_list.h"

namespace stoker::analysis {
namespace {

struct Launched {
  Tally call;
  Distribution delay;
  Tally run;
  std::size_t shorter_than_call = 0;

  Launched& operator+=(const Launched& other) {
    call += other.call;
    delay += other.delay;
    run += other.run;
    shorter_than_call += other.shorter_than_call;
    return *this;
  }
};

class Launches final : public View {
 public:
  void add(const AnalysedRank& analysed) override {
    const Rank& rank = analysed.rank();
    RankTotals<Launched> own{rank.names};
    for (const Gpu& gpu : rank.gpus) {
      for (const GpuOp& op : gpu.ops) {
        if (!op.launch || !analysed.wants(op)) continue;
        const Interval call = rank.call(op.launch).time;
        Launched& sum = own[op.name];
        sum.call.add(call.length());
        sum.delay.add(std::max(op.time.begin - call.end, Duration{}));
        sum.run.add(op.time.length());
        sum.shorter_than_call += op.time.length() < call.length() ? 1 : 0;
      }
    }
    own.add_to(totals_, demangled);
  }

  Table finish() override {
    Table table{.columns = {"name", "count", "mean_call_us", "median_delay_us", "mean_run_us",
                            "shorter_than_call", "mean_delay_us", "max_delay_us", "max_call_us"}};
    for (const auto& [name, sum] : totals_) {
      table.rows.push_back({name, sum.call.count, sum.call.mean(), sum.delay.median(),
                            sum.run.mean(), sum.shorter_than_call, sum.delay.tally().mean(),
                            sum.delay.tally().max(), sum.call.max()});
    }
    sort_by(table, "count");
    return table;
  }

 private:
  Totals<Launched> totals_;
};

/// Work is in its stream's queue from the start of its launch to its own start.
struct Queue {
  std::vector<Instant> entered;
  std::vector<Instant> left;  // In order.
  Tally waits;
  Interval span{kAllTime.end, kAllTime.begin};

  std::size_t deepest() {
    if (!std::ranges::is_sorted(entered)) std::ranges::sort(entered);
    std::size_t most = 0;
    std::size_t gone = 0;
    for (std::size_t i = 0; i < entered.size(); ++i) {
      while (gone < i && left[gone] <= entered[i]) ++gone;
      most = std::max(most, i + 1 - gone);
    }
    return most;
  }
};

void add_queues(const AnalysedRank& analysed, std::vector<Row>& rows) {
  for (const Gpu& gpu : analysed.rank().gpus) {
    std::map<std::int32_t, Queue> queues;
    for (const GpuOp& op : gpu.ops) {
      if (!op.launch || !analysed.wants(op)) continue;
      const Interval waiting{std::min(analysed.issued_at(op), op.time.begin), op.time.begin};
      Queue& queue = queues[op.stream];
      queue.entered.push_back(waiting.begin);
      queue.left.push_back(waiting.end);
      queue.waits.add(waiting.length());
      queue.span = queue.span.hull(waiting.hull(op.time));
    }
    for (auto& [stream, queue] : queues) {
      rows.push_back({gpu.index, stream, queue.waits.count,
                      share(queue.waits.total, queue.span.length()), queue.deepest(),
                      queue.waits.mean(), queue.waits.max()});
    }
  }
}

}  // namespace

std::unique_ptr<View> launches_view() { return std::make_unique<Launches>(); }

std::unique_ptr<View> queues_view() {
  return rows_by_rank(
      {"gpu", "stream", "count", "mean_depth", "max_depth", "mean_wait_us", "max_wait_us"},
      add_queues);
}

}  // namespace stoker::analysis
