// The names that begin with DCGM are dcgm-exporter's, with its units and labels.

#include <fmt/format.h>

#include <map>

#include "base/utf8.h"
#include "report/watching.h"

namespace stoker::report {
namespace {

std::string metric_label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char c : printable(value)) text.append(c == '"' || c == '\\' ? "\\" : "").push_back(c);
  return text + "\"";
}

class Exposition {
 public:
  void add(const char* name, const char* help, const std::string& labels,
           std::optional<double> value, const char* type = "gauge") {
    if (!value) return;
    std::string& text = families_[name];
    if (text.empty()) text = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
    text += fmt::format("{}{{{}}} {}\n", name, labels, *value);
  }

  void add_memory(const std::string& labels, const devices::GpuMemory& memory) {
    const auto mebibytes = [](std::optional<double> bytes) {
      return devices::times(bytes, 1 / usage::kMebibyte);
    };
    add("DCGM_FI_DEV_FB_USED", "Memory in use, in MiB.", labels, mebibytes(memory.used));
    add("DCGM_FI_DEV_FB_RESERVED", "Memory kept by the driver, in MiB.", labels,
        mebibytes(memory.reserved));
    if (memory.used && memory.total)
      add("DCGM_FI_DEV_FB_FREE", "Free memory, in MiB.", labels,
          mebibytes(memory.usable() - *memory.used));
  }

  void add_figures(const std::string& labels, const devices::GpuFigures& now) {
    add("DCGM_FI_DEV_GPU_UTIL", "Percent of the time in which a kernel ran.", labels,
        now.utilization);
    add("DCGM_FI_DEV_MEM_COPY_UTIL", "Percent of the time with memory traffic.", labels,
        now.memory_traffic);
    add("DCGM_FI_DEV_GPU_TEMP", "Temperature, in degrees Celsius.", labels, now.celsius);
    add("DCGM_FI_DEV_POWER_USAGE", "Power, in W.", labels, now.watts);
    add("DCGM_FI_DEV_SM_CLOCK", "SM clock, in MHz.", labels, now.sm_megahertz);
    add("DCGM_FI_DEV_MEM_CLOCK", "Memory clock, in MHz.", labels, now.memory_megahertz);
    add("DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", "Energy since the driver was loaded, in mJ.",
        labels, devices::times(now.joules, 1000), "counter");
    add_memory(labels, now.memory);
    if (!now.throttling) return;
    for (const auto& [reason, holds] : {std::pair{"power", now.throttling->power},
                                        {"heat", now.throttling->heat},
                                        {"hardware", now.throttling->hardware}}) {
      add("stoker_gpu_throttled", "1 while the clocks are held down for this reason.",
          labels + "," + metric_label("reason", reason), holds ? 1 : 0);
    }
  }

  void add_gpu(const monitor::WatchedGpu& gpu, const std::string& host) {
    const std::string labels =
        fmt::format(R"(gpu="{}",{},{},device="nvidia{}",{},{},{})", gpu.id.index,
                    metric_label("UUID", gpu.id.uuid), metric_label("pci_bus_id", gpu.id.bus),
                    gpu.id.minor.value_or(gpu.id.index), metric_label("modelName", gpu.id.name),
                    metric_label("hostname", host), metric_label("Hostname", host));
    add_figures(labels, gpu.figures);
    for (const devices::MigSlice& slice : gpu.slices.value_or(std::vector<devices::MigSlice>{})) {
      add_memory(
          fmt::format("{},{},{}", labels, metric_label("GPU_I_PROFILE", slice.profile),
                      metric_label("GPU_I_ID",
                                   slice.instance ? std::to_string(*slice.instance) : slice.uuid)),
          slice.memory);
    }
    for (const usage::State state : kEvery<usage::State>) {
      add("stoker_gpu_state", "1 for the state that the GPU is in.",
          labels + "," + metric_label("state", usage::kStateNames[state]),
          gpu.verdict.counted == state ? 1 : 0);
    }
    std::map<std::string, double> shares;
    for (const monitor::Holder& holder : gpu.holders) {
      if (holder.computes) shares[holder.user()] += holder.share;
    }
    for (const auto& [user, part] : shares) {
      add("stoker_gpu_user_share", "The part of the GPU that a user holds, by memory.",
          labels + "," + metric_label("user", user), part);
    }
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& family : families_) all += family.second;
    return all;
  }

 private:
  std::map<std::string, std::string> families_;
};

}  // namespace

std::string metrics_text(const monitor::Snapshot& snapshot) {
  Exposition exposition;
  const std::string host = metric_label("hostname", snapshot.host);
  exposition.add(
      "stoker_gpus", "GPUs that answer.", host,
      static_cast<double>(std::ranges::count_if(snapshot.gpus, &monitor::WatchedGpu::answers)));
  exposition.add("stoker_last_sample_timestamp_seconds", "When the driver last answered.", host,
                 snapshot.at);
  for (const monitor::WatchedGpu& gpu : snapshot.gpus) exposition.add_gpu(gpu, snapshot.host);
  return exposition.text();
}

}  // namespace stoker::report
