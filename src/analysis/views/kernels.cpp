#include <string>

#include "analysis/gpu/kernel_names.h"
#include "analysis/views/tally.h"
#include "analysis/views/view.h"

namespace stoker::analysis {
namespace {

struct Kernel {
  Tally time;
  std::size_t untimed = 0;
};

class Kernels : public View {
 public:
  void add(const AnalysedRank& analysed) override {
    const Rank& rank = analysed.rank();
    std::vector<Kernel> by_name(rank.names.size());
    for (const Gpu& gpu : rank.gpus) {
      for (const GpuOp& op : gpu.ops) {
        if (op.kind == GpuOpKind::kKernel && analysed.wants(op))
          by_name[op.name].time.add(op.time.length());
      }
      for (const GpuOp& op : gpu.untimed) {
        if (op.kind == GpuOpKind::kKernel && analysed.wants(op)) ++by_name[op.name].untimed;
      }
    }
    for (NameId name = 0; name < by_name.size(); ++name) {
      if (by_name[name].time.count + by_name[name].untimed == 0) continue;
      Kernel& kernel = kernels_[demangled(rank.names[name])];
      kernel.time += by_name[name].time;
      kernel.untimed += by_name[name].untimed;
      all_ += by_name[name].time;
    }
  }

  Table finish() override {
    Table table{.columns = {"name", "count", "total_us", "share_percent", "mean_us", "min_us",
                            "max_us", "class", "precision", "tensor_cores"}};
    for (const auto& [name, kernel] : kernels_) {
      const KernelTraits traits = traits_of_kernel(name);
      const Tally& time = kernel.time;
      table.rows.push_back(
          {name, time.count + kernel.untimed, time.count > 0 ? Cell{time.total} : Cell{},
           time.count > 0 ? percent(time.total, all_.total) : Cell{}, time.mean(), time.min(),
           time.max(), traits.kind, traits.precision, traits.tensor_cores});
    }
    sort_by(table, "total_us");
    return table;
  }

 private:
  std::map<std::string, Kernel> kernels_;
  Tally all_;
};

}  // namespace

std::unique_ptr<View> kernels_view() { return std::make_unique<Kernels>(); }

}  // namespace stoker::analysis
