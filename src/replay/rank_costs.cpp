#include "replay/rank_costs.h"

#include <algorithm>

namespace stoker::replay {

Times own_costs(const Script& script) {
  Times costs = script.totals();
  costs[Activity::kData] = costs[Activity::kCommunication] = 0;
  for (const Action& action : script.actions) {
    if (const auto* fetch = std::get_if<Fetch>(&action))
      costs[Activity::kData] += fetch->making / script.step_count();
  }
  costs[Activity::kUnexplained] = script.late / script.step_count();
  return costs;
}

Times usual_costs(const Scene& scene, std::span<const int> except) {
  Times sums;
  double count = 0;
  for (const Script& script : scene.ranks) {
    if (std::ranges::count(except, script.summary.rank) > 0) continue;
    const Times own = own_costs(script);
    for (const Activity activity : kEvery<Activity>) sums[activity] += own[activity];
    ++count;
  }
  for (Nanos& sum : sums.values) sum = ratio(sum, count);
  return sums;
}

double gpus_of_job(const Script& script) {
  return std::max({1.0, static_cast<double>(script.summary.gpus.size()),
                   1.0 * script.summary.world_size.value_or(1), script.ranks_seen});
}

}  // namespace stoker::replay
