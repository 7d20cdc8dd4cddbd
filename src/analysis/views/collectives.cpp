#include "analysis/collectives.h"

#include <set>

#include "analysis/views/tally.h"
#include "analysis/views/view.h"

namespace stoker::analysis {
namespace {

struct Sum {
  Tally all;
  Tally transfer;  // This and the next are of those that were matched.
  Tally wait;
  std::size_t arrived_last = 0;
  ByteCount bytes;
  ByteCount matched_bytes;

  void add(const std::vector<Collectives::Call>& calls) {
    for (const Collectives::Call& call : calls) {
      all.add(call.length);
      bytes += {call.bytes};
      if (!call.transfer) continue;
      transfer.add(*call.transfer);
      wait.add(call.length - *call.transfer);
      arrived_last += call.length == *call.transfer ? 1 : 0;
      matched_bytes += {call.bytes};
    }
  }

  [[nodiscard]] Cell if_matched(Cell cell) const {
    return wait.count > 0 ? std::move(cell) : Cell{};
  }
};

Cell known(const std::string& text) { return text.empty() ? Cell{} : Cell{text}; }

Table by_kind(const Collectives::Calls& calls) {
  Table table{.columns = {"kind", "group", "gpus", "count", "total_us", "transfer_us", "wait_us",
                          "bytes", "bytes_per_second", "matched"}};
  for (const auto& [series, members] : calls) {
    Sum sum;
    for (const auto& entry : members) sum.add(entry.second);
    table.rows.push_back(
        {known(series.kind), known(series.group), members.size(), sum.all.count, sum.all.total,
         sum.if_matched(sum.transfer.total), sum.if_matched(sum.wait.total), sum.bytes.cell(),
         per_second(static_cast<double>(sum.matched_bytes.count), sum.transfer.total),
         sum.wait.count});
  }
  sort_by(table, "total_us");
  return table;
}

Table by_rank(const Collectives::Calls& calls) {
  std::map<Collectives::Member, Sum> sums;
  for (const auto& series : calls) {
    for (const auto& [member, own] : series.second) sums[member].add(own);
  }
  Table table{
      .columns = {"rank", "gpu", "count", "total_us", "transfer_us", "wait_us", "arrived_last"}};
  for (const auto& [member, sum] : sums) {
    table.rows.push_back({member.rank, member.gpu, sum.all.count, sum.all.total,
                          sum.if_matched(sum.transfer.total), sum.if_matched(sum.wait.total),
                          sum.if_matched(sum.arrived_last)});
  }
  // Least waiting first: that is the one that the others wait for.
  constexpr std::size_t kWait = 5;
  std::ranges::stable_sort(table.rows, {}, [](const Row& row) {
    return std::pair{row[kWait] == Cell{}, row[kWait].value};
  });
  return table;
}

class Matched final : public View {
 public:
  explicit Matched(Table (*tabulate)(const Collectives::Calls&)) : tabulate_(tabulate) {}

  void add(const AnalysedRank& analysed) override { collectives_.add(analysed); }
  void add_for_comparison(const AnalysedRank& analysed) override {
    collectives_.add(analysed);
    unwanted_.insert(analysed.rank().rank);
  }

  Table finish() override {
    Collectives::Calls calls = std::move(collectives_).match();
    for (auto& series : calls)
      std::erase_if(series.second,
                    [&](const auto& entry) { return unwanted_.contains(entry.first.rank); });
    std::erase_if(calls, [](const auto& series) { return series.second.empty(); });
    return tabulate_(calls);
  }

 private:
  Table (*tabulate_)(const Collectives::Calls&);
  Collectives collectives_;
  std::set<int> unwanted_;
};

}  // namespace

std::unique_ptr<View> collectives_view() { return std::make_unique<Matched>(by_kind); }
std::unique_ptr<View> waits_view() { return std::make_unique<Matched>(by_rank); }

}  // namespace stoker::analysis
