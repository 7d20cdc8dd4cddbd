#include "inject/recorder/metrics.h"

namespace stoker::recorder {
namespace {

// Later readings are this fraction of the series' age apart: about 1,400 for each doubling of it.
constexpr std::int64_t kAgeOverSpacing = 2000;

}  // namespace

void Metrics::add(wire::Series series, std::int64_t at_ns, double value) {
  const std::scoped_lock lock{mutex_};
  const std::tuple key{series.owner, series.owner_id, series.name};
  auto entry = states_.find(key);
  if (entry == states_.end()) {
    if (states_.size() == kMostSeries) return;
    series.id = static_cast<std::uint32_t>(states_.size() + 1);
    entry = states_.emplace(key, State{.latest = {series.id}, .first_ns = at_ns}).first;
    writer_->add(std::move(series));
  }
  State& state = entry->second;
  state.latest = {state.latest.series, at_ns, value};
  if (++state.count > kFirstReadings &&
      at_ns - state.written_ns < (at_ns - state.first_ns) / kAgeOverSpacing)
    return;
  state.written_ns = at_ns;
  writer_->add(state.latest);
}

void Metrics::finish() {
  const std::scoped_lock lock{mutex_};
  for (const auto& [key, state] : states_) {
    if (state.written_ns != state.latest.at_ns) writer_->add(state.latest);
  }
}

}  // namespace stoker::recorder
