#include "analysis/views/by_name.h"
#include "analysis/views/distribution.h"
#include "analysis/views/view.h"

namespace stoker::analysis {
namespace {

struct Copy {
  Distribution time;
  Tally sized;  // Those whose size is known.
  ByteCount bytes;
  std::int64_t largest = 0;

  Copy& operator+=(const Copy& other) {
    time += other.time;
    sized += other.sized;
    bytes += other.bytes;
    largest = std::max(largest, other.largest);
    return *this;
  }
};

class Copies final : public View {
 public:
  void add(const AnalysedRank& analysed) override {
    const Rank& rank = analysed.rank();
    RankTotals<Copy> own{rank.names};
    for (const Gpu& gpu : rank.gpus) {
      for (const GpuOp& op : gpu.ops) {
        if (op.kind == GpuOpKind::kKernel || !analysed.wants(op)) continue;
        Copy& copy = own[op.name];
        copy.time.add(op.time.length());
        if (const std::int64_t bytes = rank.details[op.detail].bytes; bytes > 0) {
          copy.sized.add(op.time.length());
          copy.bytes += {bytes};
          copy.largest = std::max(copy.largest, bytes);
        }
      }
    }
    own.add_to(copies_);
  }

  Table finish() override {
    Table table{.columns = Distribution::columns({"name", "count", "bytes", "bytes_per_second"},
                                                 {"max_bytes"})};
    Tally all;
    for (const auto& entry : copies_) all += entry.second.time.tally();
    for (const auto& [name, copy] : copies_) {
      Row& row = table.rows.emplace_back(
          Row{name, copy.time.tally().count, copy.bytes.cell(),
              per_second(static_cast<double>(copy.bytes.count), copy.sized.total)});
      copy.time.append_to(row, all.total);
      row.push_back(ByteCount{copy.largest}.cell());
    }
    sort_by(table, "total_us");
    return table;
  }

 private:
  Totals<Copy> copies_;
};

}  // namespace

std::unique_ptr<View> copies_view() { return std::make_unique<Copies>(); }

}  // namespace stoker::analysis
