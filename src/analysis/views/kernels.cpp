// Kernels by name, and by what their names tell.

#include <string>

#include "analysis/gpu/kernel_names.h"
#include "analysis/views/by_name.h"
#include "analysis/views/distribution.h"
#include "analysis/views/view.h"

namespace stoker::analysis {
namespace {

struct Kernel {
  Distribution time;
  std::size_t count = 0;  // With those that have no time.

  Kernel& operator+=(const Kernel& other) {
    time += other.time;
    count += other.count;
    return *this;
  }
};

class Kernels : public View {
 public:
  void add(const AnalysedRank& analysed) override {
    RankTotals<Kernel> own{analysed.rank().names};
    for (const Gpu& gpu : analysed.rank().gpus) {
      for (const auto* ops : {&gpu.ops, &gpu.untimed}) {
        for (const GpuOp& op : *ops) {
          if (op.kind != GpuOpKind::kKernel || !analysed.wants(op)) continue;
          Kernel& kernel = own[op.name];
          ++kernel.count;
          if (ops == &gpu.ops) kernel.time.add(op.time.length());
        }
      }
    }
    own.add_to(kernels_, demangled);
  }

  Table finish() override {
    Table table{.columns = Distribution::columns({"name", "count"},
                                                 {"class", "precision", "tensor_cores"})};
    Tally all;
    for (const auto& entry : kernels_) all += entry.second.time.tally();
    for (const auto& [name, kernel] : kernels_) {
      Row& row = table.rows.emplace_back(Row{name, kernel.count});
      kernel.time.append_to(row, all.total);
      const KernelTraits traits = traits_of_kernel(name);
      row.insert(row.end(), {traits.kind, traits.precision, traits.tensor_cores});
    }
    sort_by(table, "total_us");
    return table;
  }

 private:
  Totals<Kernel> kernels_;
};

/// Kernels summed by one of their traits.
class KernelsBy final : public View {
 public:
  KernelsBy(std::string column, bool only_matrix_work)
      : column_(std::move(column)), only_matrix_work_(only_matrix_work) {}

  void add(const AnalysedRank& analysed) override {
    RankTotals<Tally> own{analysed.rank().names};
    for (const Gpu& gpu : analysed.rank().gpus) {
      for (const GpuOp& op : gpu.ops) {
        if (op.kind == GpuOpKind::kKernel && analysed.wants(op)) own[op.name].add(op.time.length());
      }
    }
    own.add_to(kernels_);
  }

  Table finish() override {
    std::map<decltype(Cell::value), Tally> groups;
    Tally all;
    for (const auto& [name, time] : kernels_) {
      const KernelTraits traits = traits_of_kernel(name);
      if (only_matrix_work_ && !traits.is_matrix_work()) continue;
      const Cell key = column_ == "class"       ? Cell{traits.kind}
                       : column_ == "precision" ? Cell{traits.precision}
                                                : Cell{traits.tensor_cores};
      groups[key.value] += time;
      all += time;
    }
    Table table{.columns = {column_, "count", "total_us", "share_percent", "mean_us"}};
    for (const auto& [key, time] : groups) {
      table.rows.push_back(
          {{}, time.count, time.total, percent(time.total, all.total), time.mean()});
      table.rows.back().front().value = key;
    }
    sort_by(table, "total_us");
    return table;
  }

 private:
  std::string column_;
  bool only_matrix_work_;
  Totals<Tally> kernels_;
};

}  // namespace

std::unique_ptr<View> kernels_view() { return std::make_unique<Kernels>(); }
std::unique_ptr<View> classes_view() { return std::make_unique<KernelsBy>("class", false); }
std::unique_ptr<View> precision_view() { return std::make_unique<KernelsBy>("precision", true); }
std::unique_ptr<View> tensor_cores_view() {
  return std::make_unique<KernelsBy>("tensor_cores", true);
}

}  // namespace stoker::analysis
