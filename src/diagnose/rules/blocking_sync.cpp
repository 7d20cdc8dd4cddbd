#include <algorithm>
#include "base/text.h"
#include "diagnose/rules.h"

namespace stoker::diagnose {
namespace {

// One or two waits in a whole input are how it was begun and ended.
constexpr double kFewestWaits = 3;

std::vector<replay::Origin> syncs_of(const Script& script) {
  const auto& holds = script.origins.of_holds;
  std::vector<replay::Origin> origins = holds[Hold::kSync];
  // Small copies beside large ones go with pinning.
  if (holds[Hold::kUpload].empty())
    origins.insert(origins.end(), holds[Hold::kSmallUpload].begin(),
                   holds[Hold::kSmallUpload].end());
  std::ranges::stable_sort(origins, std::greater{}, &replay::Origin::time);
  return origins;
}

/// How long a wait is says little: a short one can drain the GPU too. The replay tells.
Nanos lost_to_syncs(const Script& script, double saved_share) {
  return syncs_of(script).empty() ? 0 : script.measured * saved_share;
}

Sentence fix_for_sync(const replay::Origin& worst, bool uploads) {
  if (uploads)
    return {
        "Make these small tensors once, on the GPU, or copy them with x.to(device, "
        "non_blocking=True)"};
  if (contains_any(worst.what,
                   {"nonzero", "masked_select", "unique", "index", "repeat_interleave", "where"})) {
    return {
        "{} waits to learn its result's shape. Use one of fixed shape, such as torch.where(mask, "
        "x, 0) for x[mask].",
        {worst.what}};
  }
  if (contains(worst.what, "Memcpy") && !contains(worst.what, "WithStream"))
    return {
        "Copy with {}Async, from and to pinned memory, and wait only where the result is needed.",
        {worst.what}};
  if (contains_any(worst.call, {"DeviceSynchronize", "EventSynchronize"}))
    return {
        "Remove the synchronize() from the loop. To time steps, record CUDA events and read them "
        "afterwards."};
  return {
      "Keep results on the GPU (total += loss.detach()), and call .item(), .cpu() or print once in "
      "50 steps. "
      "Copy inputs with non_blocking=True."};
}

}  // namespace

std::optional<Finding> blocking_sync(const ReplayedRun& run) {
  const changes::Changes fix{{Knob::kDeferSyncs}};
  if (std::ranges::all_of(run.scripts(),
                          [](const Script* script) { return syncs_of(*script).empty(); }))
    return std::nullopt;
  const double saved = std::max(1 - 1 / replay::likely_speedup(run, fix), kMinLostShare * 1.001);
  const std::optional<Affected> affected =
      affected_scripts(run, [&](const Script& script) { return lost_to_syncs(script, saved); });
  if (!affected) return std::nullopt;
  const Script& script = *affected->script;
  const std::vector<replay::Origin> origins = syncs_of(script);
  replay::Origin all;
  for (const replay::Origin& origin : origins) {
    all.count += origin.count;
    all.time += origin.time;
  }

  Finding finding = affected->finding;
  finding.id = "blocking-sync";
  finding.title = "The host stops to wait for the GPU, which then runs dry";
  finding.evidence = {(each_step(script, all.count, "wait") += {", for "}) +=
                      part_of_step(script, all.time)};
  finding.evidence.push_back(Sentence{"In "} += name_origins(script, origins, finding.where));
  if (const auto idle =
          idle_for(script.summary, analysis::IdleCause::kSync, "in them and just after"))
    finding.evidence.push_back(Sentence{* idle} +=
                               {", and the host loses its lead for the launches that follow"});
  const auto& small = script.origins.of_holds[Hold::kSmallUpload];
  finding.fix =
      fix_for_sync(origins.front(), !small.empty() && small.front().time == origins.front().time);
  finding.changes = fix;
  finding.overlaps = true;
  finding.ordinary = all.count * script.step_count() < kFewestWaits - 0.5;
  return finding;
}

}  // namespace stoker::diagnose
