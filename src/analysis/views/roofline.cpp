// What operators achieve, by their shapes, against what the GPU can do.

#include "analysis/gpu/kernel_names.h"
#include "analysis/gpu/operator_cost.h"
#include "analysis/views/operator_walk.h"
#include "analysis/views/tally.h"
#include "analysis/views/view.h"
#include "base/text.h"
#include "devices/gpu_peaks.h"

namespace stoker::analysis {
namespace {

struct Entry {
  OperatorCost cost;
  std::optional<devices::GpuPeaks> peaks;
  Tally time;
};

bool runs_tf32(std::string_view kernel) {
  const KernelTraits traits = traits_of_kernel(kernel);
  return traits.precision == "tf32" || (!traits.precision && traits.tensor_cores == true &&
                                        !contains_any(kernel, {"Cijk_", "gtcx", "xdl"}));
}

Row row_of(const std::string& name, const Entry& entry) {
  const OperatorCost& cost = entry.cost;
  const auto calls = static_cast<double>(entry.time.count);
  Row row{name, entry.time.count, entry.time.total,
          per_second(cost.flops * calls, entry.time.total),
          per_second(cost.bytes.value_or(0) * calls, entry.time.total)};

  // The roof is the time that the slower of the two limits would take.
  const std::optional<double> peak =
      entry.peaks && cost.precision ? entry.peaks->flop_per_second(*cost.precision) : std::nullopt;
  if (peak && cost.bytes && entry.time.total > Duration{}) {
    const double computing = cost.flops / *peak;
    const double moving = *cost.bytes / entry.peaks->bytes_per_second();
    row.insert(row.end(), {100 * std::max(computing, moving) * calls / seconds_of(entry.time.total),
                           computing > moving ? "compute" : "memory"});
  } else {
    row.insert(row.end(), {Cell{}, Cell{}});
  }
  row.insert(row.end(),
             {cost.precision, cost.shapes, cost.bytes ? Cell{cost.flops / *cost.bytes} : Cell{},
              peak, entry.peaks ? Cell{entry.peaks->bytes_per_second()} : Cell{}});
  return row;
}

class Roofline final : public View {
 public:
  void add(const AnalysedRank& analysed) override {
    const Rank& rank = analysed.rank();
    if (rank.gpus.empty()) return;
    ByName<bool> is_modelled{rank.names, has_cost_model};
    ByName<bool> is_tf32{rank.names, runs_tf32};
    std::map<std::tuple<NameId, NameId, bool>, Tally> own;
    walk_operators(analysed, [&](const OperatorCall& call) {
      if (call.slice->detail == 0 || call.launches.empty() || !is_modelled(call.slice->name))
        return;
      const bool tf32 = std::ranges::any_of(
          call.launches, [&](const Launch& launch) { return is_tf32(launch.op->name); });
      own[{call.slice->name, call.slice->detail, tf32}].add(call.gpu);
    });

    const Gpu& gpu = rank.gpus.front();
    for (const auto& [key, time] : own) {
      const auto [name, inputs, tf32] = key;
      std::optional<OperatorCost> cost =
          cost_of(rank.names[name], OperatorInputs::split(rank.names[inputs]));
      if (!cost) continue;
      if (tf32 && cost->precision == "fp32") cost->precision = "tf32";
      Entry& entry = entries_[{std::string{rank.names[name]}, cost->shapes, cost->precision,
                               cost->flops, cost->bytes, gpu.name}];
      entry.cost = std::move(*cost);
      entry.peaks = devices::peaks_of(gpu.name.value_or(""), gpu.memory_bytes);
      entry.time += time;
    }
  }

  Table finish() override {
    Table table{.columns = {"name", "count", "gpu_us", "flop_per_second", "bytes_per_second",
                            "roof_percent", "bound", "precision", "shapes", "flop_per_byte",
                            "peak_flop_per_second", "peak_bytes_per_second"}};
    for (const auto& [key, entry] : entries_) table.rows.push_back(row_of(std::get<0>(key), entry));
    sort_by(table, "gpu_us");
    return table;
  }

 private:
  using Key = std::tuple<std::string, std::string, std::optional<std::string_view>, double,
                         std::optional<double>, std::optional<std::string>>;
  std::map<Key, Entry> entries_;
};

}  // namespace

std::unique_ptr<View> roofline_view() { return std::make_unique<Roofline>(); }

}  // namespace stoker::analysis
