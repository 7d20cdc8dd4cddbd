#include <fmt/ranges.h>
#include <unistd.h>

#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/quantities.h"
#include "base/text.h"
#include "devices/cgroup.h"
#include "devices/nvml.h"
#include "doctor/checks.h"

namespace stoker::doctor {
namespace {

// Docker's default is 64 MB, which a loader's workers soon fill with batches.
constexpr std::uintmax_t kLeastSharedMemory = std::uintmax_t{1} << 30U;

Check check_gpus() {
  try {
    devices::Nvml nvml;
    if (nvml.gpus().empty())
      return {"gpus", Status::kAbsent, "NVIDIA's driver shows no GPU",
              "Check that nvidia-smi lists one."};
    std::map<std::string, int> models;
    for (const devices::Nvml::Gpu& gpu : nvml.gpus()) ++models[gpu.name];
    std::string detail;
    for (const auto& [name, count] : models) detail += fmt::format("{} x {}, ", count, name);
    const devices::Readings readings = nvml.sample(nvml.gpus().front());
    detail += fmt::format("driver {}; the first gives {}", nvml.driver_version(),
                          counted(readings.all().size(), "reading"));
    return {"gpus", Status::kOk, detail};
  } catch (const Error& error) {
    const bool absent = contains(error.what(), "there is no");
    return {"gpus", absent ? Status::kAbsent : Status::kProblem, error.what(), error.next_action()};
  }
}

Check check_kernel_figures() {
  std::vector<std::string> missing;
  for (const auto& [file, what] : {std::pair{"/proc/self/stat", "CPU and memory"},
                                   {"/proc/self/schedstat", "run-queue wait"},
                                   {"/proc/self/io", "bytes read"},
                                   {"/proc/diskstats", "disks"},
                                   {"/proc/net/dev", "network"},
                                   {"/proc/pressure/cpu", "pressure"}}) {
    if (read_or_empty(file).empty()) missing.emplace_back(what);
  }
  if (missing.empty())
    return {"machine", Status::kOk, "processes, disks, network and pressure can be sampled"};
  return {"machine", Status::kAbsent,
          fmt::format("this kernel does not show {}", fmt::join(missing, ", ")),
          "Those figures will be unknown. Pressure needs psi=1 on the kernel's command line."};
}

Check check_limits() {
  const devices::Cgroup group = devices::read_cgroup();
  std::string detail = counted(usable_cores(), "core");
  if (group.cpu_quota) detail += fmt::format(", limited to {:.1f} by a cgroup", *group.cpu_quota);
  if (group.memory_limit_bytes)
    detail += fmt::format(", {} of memory", spell_amount(*group.memory_limit_bytes, "B"));
  std::error_code unknown;
  const std::uintmax_t shared = std::filesystem::space("/dev/shm", unknown).available;
  if (!unknown)
    detail += fmt::format(", {} free in /dev/shm", spell_amount(static_cast<double>(shared), "B"));
  if (unknown || shared >= kLeastSharedMemory) return {"limits", Status::kOk, detail};
  return {"limits", Status::kProblem, detail,
          "A loader's workers pass batches through /dev/shm. In Docker, add --shm-size=8g."};
}

Check check_folder() {
  if (access(".", W_OK) == 0) return {"folder", Status::kOk, "recordings can be written here"};
  return {"folder", Status::kProblem, "recordings cannot be written here",
          "Name another folder: stoker run -o DIR"};
}

}  // namespace

std::vector<Check> check_machine() {
  return {check_gpus(), check_kernel_figures(), check_limits(), check_folder()};
}

}  // namespace stoker::doctor
