#include "replay/script.h"

#include <algorithm>
#include <cmath>

namespace stoker::replay {

std::span<const Action> Script::actions_of(std::size_t step) const {
  const std::size_t end = step + 1 < steps.size() ? steps[step + 1].first_action : actions.size();
  return std::span{actions}.first(end).subspan(steps[step].first_action);
}

Times Script::totals() const {
  Times sums;
  for (const Action& action : actions) {
    if (const auto* work = std::get_if<Work>(&action)) sums[work->activity] += work->length;
    if (const auto* fetch = std::get_if<Fetch>(&action)) sums[Activity::kData] += fetch->measured;
    if (const auto* pass = std::get_if<NewPass>(&action)) sums[Activity::kData] += pass->length;
    if (const auto* meet = std::get_if<Meet>(&action))
      sums[Activity::kCommunication] += meet->length;
    if (const auto* launch = std::get_if<Launch>(&action))
      sums[tasks[launch->task].activity()] += launch->length;
    if (const auto* wait = std::get_if<HostWait>(&action))
      sums[kHoldActivities[wait->hold]] += wait->cost;
  }
  for (Nanos& sum : sums.values) sum /= step_count();
  return sums;
}

double Script::micro_batches() const {
  double backwards = 0;
  for (const ScriptStep& step : steps) backwards += step.backwards;
  return std::max(1.0, std::round(backwards / step_count()));
}

const analysis::LoaderStalls* Script::main_loader() const {
  const std::vector<analysis::LoaderStalls>& read = summary.stalls.loaders;
  const auto main = std::ranges::max_element(
      read, {}, [](const analysis::LoaderStalls& stalls) { return stalls.batches.count; });
  return main == read.end() ? nullptr : &*main;
}

std::optional<double> Script::batch() const {
  if (const analysis::LoaderStalls* const main = main_loader();
      main != nullptr && main->loader.batch_size > 0)
    return *main->loader.batch_size;
  if (summary.steps.samples.value_or(0) <= 0) return batch_by_shape;
  return std::max(1.0, std::round(static_cast<double>(*summary.steps.samples) /
                                  static_cast<double>(summary.steps.count) / micro_batches()));
}

}  // namespace stoker::replay
