#include <algorithm>
#include <cmath>
#include "diagnose/rules.h"

namespace stoker::diagnose {
namespace {

// Drivers report a cap now and then on any busy GPU.
constexpr double kLeastCappedPercent = 20;
// A power limit this near the highest cannot be raised to any purpose.
constexpr double kAtHighestLimit = 0.97;
// Power goes with the clock and the square of the voltage, which rises with the clock.
constexpr double kClockByPower = 0.5;
// A GPU that works flat out at its highest limit runs up to this far under its highest clock.
constexpr double kOrdinaryDrop = 0.25;

/// How far the clock is under the highest, if a cap is why.
double clock_drop(const analysis::GpuSummary& gpu) {
  const analysis::GpuSensors& sensors = gpu.sensors;
  if (std::max(sensors.power_capped_percent, sensors.heat_capped_percent) < kLeastCappedPercent ||
      !(sensors.clock_megahertz > 0))
    return 0;
  return std::max(0.0, 1 - sensors.clock_megahertz.value_or(0) /
                               std::max(sensors.highest_clock_megahertz.value_or(0), 1.0));
}

std::string whole(std::optional<double> number) {
  return std::to_string(std::llround(number.value_or(0)));
}

}  // namespace

std::optional<Finding> throttled(const ReplayedRun& run) {
  const auto slowest = [](const Script& script) {
    return std::ranges::max_element(script.summary.gpus, {}, clock_drop);
  };
  const std::optional<Affected> affected = affected_scripts(run, [&](const Script& script) {
    return script.on_gpu() ? clock_drop(*slowest(script)) * kernel_time(script) : 0;
  });
  if (!affected) return std::nullopt;
  const analysis::GpuSummary& gpu = *slowest(*affected->script);
  const analysis::GpuSensors& sensors = gpu.sensors;
  const bool by_heat = sensors.heat_capped_percent >= kLeastCappedPercent;
  const double full = 1 / (1 - clock_drop(gpu));

  Finding finding = affected->finding;
  finding.id = "throttled";
  finding.title =
      by_heat ? "Heat holds the GPU's clock down" : "The power limit holds the GPU's clock down";
  finding.evidence = {
      {"The clock averages {} MHz of {}, and is capped in {} of the samples",
       {whole(sensors.clock_megahertz), whole(sensors.highest_clock_megahertz),
        Share{(by_heat ? sensors.heat_capped_percent : sensors.power_capped_percent).value_or(0) /
              100}}}};
  if (by_heat) {
    if (sensors.temperature_celsius)
      finding.evidence.push_back({"It runs at {} C", {whole(sensors.temperature_celsius)}});
    finding.fix = {
        "Check this GPU's fans, its airflow and the room's temperature: nvidia-smi -q -d "
        "TEMPERATURE,PERFORMANCE"};
    finding.changes = {{.knob = Knob::kClockTimes, .amount = full, .ranks = finding.ranks}};
  } else if (sensors.limit_watts > 0 &&
             sensors.limit_watts < kAtHighestLimit * sensors.highest_limit_watts.value_or(0)) {
    finding.evidence.push_back({"The limit is {} W, and could be {} W",
                                {whole(sensors.limit_watts), whole(sensors.highest_limit_watts)}});
    finding.fix = {"As root, if the power supply allows: nvidia-smi -pl {}",
                   {whole(sensors.highest_limit_watts)}};
    const double more = std::pow(
        sensors.highest_limit_watts.value_or(1) / sensors.limit_watts.value_or(1), kClockByPower);
    finding.changes = {
        {.knob = Knob::kClockTimes, .amount = std::min(full, more), .ranks = finding.ranks}};
  } else {
    finding.fix = {
        "See whether the limit can rise: nvidia-smi -q -d POWER. Lower precision does the same "
        "work on less power."};
    finding.unpredicted = {"There is no prediction: no higher power limit is known for this GPU."};
    finding.ordinary = clock_drop(gpu) < kOrdinaryDrop;
  }
  return finding;
}

}  // namespace stoker::diagnose
