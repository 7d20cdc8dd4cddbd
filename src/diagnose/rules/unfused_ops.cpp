#include <algorithm>
#include <array>
#include "diagnose/rules.h"
#include "replay/kernel_choice.h"

namespace stoker::diagnose {
namespace {

// Any model that is not compiled has such kernels. Up to this share of their time, that is
// ordinary.
constexpr double kOrdinaryFusible = 0.2;
// A further fix is named if it reaches this share of what they all do.
constexpr double kNamedFusion = 0.2;

struct Fusion {
  Knob knob;
  std::string_view kernels;
  std::string_view fix;
};

constexpr std::array kFusions{
    Fusion{Knob::kFuse, "in chains of element-wise, copying and normalising kernels",
           "model = torch.compile(model)"},
    Fusion{Knob::kChannelsLast, "that change an image's layout",
           "model.to(memory_format=torch.channels_last), and the same for its inputs"},
    Fusion{Knob::kFusedOptimizer, "of the optimizer", "fused=True in the optimizer's constructor"}};

SomeTasks fused_by(const Script& script, Knob knob) {
  return tasks_that(script, [&](const Task& task) { return replay::is_fused_by(task, knob); });
}

Nanos fusible_time(const Script& script) {
  Nanos time = 0;
  for (const Fusion& fusion : kFusions) time += fused_by(script, fusion.knob).time;
  return script.summary.is_pytorch ? time : 0;
}

}  // namespace

std::optional<Finding> unfused_ops(const ReplayedRun& run) {
  const std::optional<Affected> affected = affected_scripts(run, fusible_time);
  if (!affected) return std::nullopt;
  const Script& script = *affected->script;
  const Nanos all = fusible_time(script);

  Finding finding = affected->finding;
  finding.id = "unfused-ops";
  finding.title = "Small kernels pass over the same memory one after another";
  for (const Fusion& fusion : kFusions) {
    const SomeTasks some = fused_by(script, fusion.knob);
    if (some.time < kNamedFusion * all) continue;
    finding.evidence.push_back((each_step(script, some.count, "kernel") +=
                                {" {} could go: ", {std::string{fusion.kernels}}}) +=
                               part_of_step(script, some.time));
    finding.fix += {finding.changes.empty() ? "{}" : "; {}", {std::string{fusion.fix}}};
    finding.changes.push_back({fusion.knob});
  }
  finding.ordinary = all < kOrdinaryFusible * kernel_time(script);
  return finding;
}

}  // namespace stoker::diagnose
