// Runtime calls, OS calls and synchronisation, by name.

#include "analysis/views/by_name.h"
#include "analysis/views/distribution.h"
#include "analysis/views/view.h"

namespace stoker::analysis {
namespace {

class Durations final : public View {
 public:
  /// With no list of a thread's, the rank's synchronisation.
  explicit Durations(std::vector<Slice> Thread::* list) : list_(list) {}

  void add(const AnalysedRank& analysed) override {
    RankTotals<Distribution> own{analysed.rank().names};
    const auto count = [&](const auto& events) {
      for (const auto& event : events) {
        if (analysed.window().contains(event.time.begin)) own[event.name].add(event.time.length());
      }
    };
    if (list_ == nullptr) {
      count(analysed.rank().syncs);
    } else {
      for (const Thread& thread : analysed.rank().threads) count(thread.*list_);
    }
    own.add_to(totals_);
  }

  Table finish() override {
    Table table{.columns = Distribution::columns({"name", "count"})};
    Tally all;
    for (const auto& entry : totals_) all += entry.second.tally();
    for (const auto& [name, time] : totals_)
      time.append_to(table.rows.emplace_back(Row{name, time.tally().count}), all.total);
    sort_by(table, "total_us");
    return table;
  }

 private:
  std::vector<Slice> Thread::* list_;
  Totals<Distribution> totals_;
};

}  // namespace

std::unique_ptr<View> calls_view() { return std::make_unique<Durations>(&Thread::calls); }
std::unique_ptr<View> os_calls_view() { return std::make_unique<Durations>(&Thread::os_calls); }
std::unique_ptr<View> syncs_view() { return std::make_unique<Durations>(nullptr); }

}  // namespace stoker::analysis
