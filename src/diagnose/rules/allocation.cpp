#include <algorithm>
#include "base/text.h"
#include "diagnose/rules.h"

namespace stoker::diagnose {
namespace {

/// A caching allocator grows for a few steps and then stops. Calls that come in one step, or in an
/// input that may be all start-up, are that.
bool goes_on_allocating(const Script& script) {
  const auto steps = std::ranges::count_if(script.steps, &replay::ScriptStep::allocates);
  return steps > 1 && std::ranges::any_of(std::span{script.steps}.subspan(script.steps.size() / 2),
                                          &replay::ScriptStep::allocates);
}

}  // namespace

std::optional<Finding> allocation(const ReplayedRun& run) {
  const auto time_in_allocator = [](const Script& script) {
    Nanos time = 0;
    for (const replay::Origin& origin : script.origins.of_holds[Hold::kAllocation])
      time += origin.time;
    return goes_on_allocating(script) ? time : 0;
  };
  const std::optional<Affected> affected = affected_scripts(run, time_in_allocator);
  if (!affected) return std::nullopt;
  const Script& script = *affected->script;
  const std::vector<replay::Origin>& origins = script.origins.of_holds[Hold::kAllocation];

  Finding finding = affected->finding;
  finding.id = "allocation";
  finding.title = "Memory is taken from the driver and given back in steady steps";
  finding.evidence = {Sentence{"{} and its like take ", {origins.front().call}} +=
                      part_of_step(script, time_in_allocator(script))};
  finding.evidence.push_back(Sentence{"In "} += name_origins(script, origins, finding.where));
  if (const auto idle = idle_for(script.summary, analysis::IdleCause::kAllocation, "in them"))
    finding.evidence.push_back(*idle);
  const bool amd = std::ranges::any_of(
      origins, [](const replay::Origin& origin) { return origin.call.starts_with("hip"); });
  if (contains_any(origins.front().call, {"Host", "Register"})) {
    finding.fix = {
        "Pinned memory is allocated anew. Keep one pinned buffer of the largest size, and copy "
        "each batch into it."};
  } else {
    finding.fix = {
        "Remove torch.cuda.empty_cache() from the loop, and unset PYTORCH_NO_{}_MEMORY_CACHING. If "
        "sizes vary or "
        "memory is nearly full, set PYTORCH_{}_ALLOC_CONF=expandable_segments:True",
        {std::string{amd ? "HIP" : "CUDA"}, std::string{amd ? "HIP" : "CUDA"}}};
  }
  finding.changes = {{Knob::kKeepAllocations}};
  return finding;
}

}  // namespace stoker::diagnose
