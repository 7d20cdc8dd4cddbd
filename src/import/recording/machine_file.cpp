#include "import/recording/machine_file.h"

#include <cmath>
#include <optional>

#include "base/text.h"
#include "wire/decoder.h"

namespace stoker::import {
namespace {

/// Nothing if the series is another rank's.
std::optional<Counter> counter_for(const wire::Series& series, const MachineShare& share) {
  Counter counter{.name = series.name, .unit = series.unit, .sampled = true};
  if (series.owner == wire::Owner::kGpu) {
    const auto own = share.gpus.find(std::string{after(series.uuid, "GPU-")});
    if (own == share.gpus.end() && !share.every_gpu) return std::nullopt;
    counter.gpu = own == share.gpus.end() ? static_cast<int>(series.owner_id) : own->second;
  } else if (series.owner == wire::Owner::kProcess) {
    const auto own = share.processes.find(series.owner_id);
    if (own == share.processes.end()) return std::nullopt;
    counter.name.insert(0, own->second + " ");
  } else {
    if (!share.host) return std::nullopt;
    counter.name.insert(0, series.owner == wire::Owner::kJob ? kJobPrefix : kHostPrefix);
  }
  return counter;
}

}  // namespace

MachineFile::MachineFile(std::filesystem::path file) : path(std::move(file)) {
  wire::EventFile{path}.read_rest([&](const wire::Record& record) {
    if (const auto* process = std::get_if<wire::Process>(&record)) host = process->host;
    const auto* series = std::get_if<wire::Series>(&record);
    if (series != nullptr && series->owner == wire::Owner::kProcess) pids.insert(series->owner_id);
  });
}

void add_machine_counters(const MachineFile& machine, const MachineShare& share, Rank& rank) {
  // A worker that is started again for each epoch is one counter, under several process ids.
  std::map<std::pair<std::optional<int>, std::string>, Counter> counters;
  std::map<std::uint32_t, Counter*> by_series;
  wire::EventFile{machine.path}.read_rest([&](const wire::Record& record) {
    if (const auto* reading = std::get_if<wire::Reading>(&record)) {
      const auto counter = by_series.find(reading->series);
      if (counter != by_series.end() && std::isfinite(reading->value))
        counter->second->points.push_back({instant_at(reading->at_ns), reading->value});
    } else if (const auto* series = std::get_if<wire::Series>(&record)) {
      if (const std::optional<Counter> counter = counter_for(*series, share)) {
        by_series[series->id] =
            &counters.try_emplace({counter->gpu, counter->name}, *counter).first->second;
      }
    }
  });
  for (auto& entry : counters) {
    if (!entry.second.points.empty()) rank.counters.push_back(std::move(entry.second));
  }
  sort_counters(rank.counters);
}

}  // namespace stoker::import
