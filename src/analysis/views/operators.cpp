#include "analysis/views/by_name.h"
#include "analysis/views/operator_walk.h"
#include "analysis/views/tally.h"
#include "analysis/views/view.h"

namespace stoker::analysis {
namespace {

struct Operator {
  Tally host;
  Tally own_host;
  Tally gpu;
  Tally own_gpu;
  std::size_t launches = 0;

  Operator& operator+=(const Operator& other) {
    host += other.host;
    own_host += other.own_host;
    gpu += other.gpu;
    own_gpu += other.own_gpu;
    launches += other.launches;
    return *this;
  }
};

class Operators final : public View {
 public:
  void add(const AnalysedRank& analysed) override {
    shows_gpu_ = shows_gpu_ || analysed.shows_gpu_work();
    RankTotals<Operator> own{analysed.rank().names};
    walk_operators(analysed, [&](const OperatorCall& call) {
      Operator& sum = own[call.slice->name];
      sum.host.add(call.slice->time.length());
      sum.own_host.add(std::max(call.slice->time.length() - call.children_host, Duration{}));
      sum.gpu.add(call.gpu);
      sum.own_gpu.add(call.own_gpu);
      sum.launches += call.launches.size();
    });
    own.add_to(operators_);
  }

  Table finish() override {
    Table table{.columns = {"name", "count", "self_gpu_us", "gpu_us", "self_host_us", "host_us",
                            "gpu_operations"}};
    const auto seen = [&](Cell cell) { return shows_gpu_ ? std::move(cell) : Cell{}; };
    for (const auto& [name, sum] : operators_) {
      table.rows.push_back({name, sum.host.count, seen(sum.own_gpu.total), seen(sum.gpu.total),
                            sum.own_host.total, sum.host.total, seen(sum.launches)});
    }
    sort_by(table, "self_host_us");
    sort_by(table, "self_gpu_us");
    return table;
  }

 private:
  Totals<Operator> operators_;
  bool shows_gpu_ = false;
};

}  // namespace

std::unique_ptr<View> operators_view() { return std::make_unique<Operators>(); }

}  // namespace stoker::analysis
