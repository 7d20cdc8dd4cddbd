#include <algorithm>

#include "analysis/totals.h"
#include "base/text.h"
#include "diagnose/rules.h"

namespace stoker::diagnose {
namespace {

using analysis::Culprit;
using analysis::LineCost;

// Every loop has code between its calls. Up to this share of the time, that is ordinary.
constexpr double kLeastShare = 0.15;
// What the advice brings the cost down to, though by no more than so many times.
constexpr double kTolerableCodeShare = 0.02;
constexpr std::int64_t kRarest = 100;
// Code that a short trace shows in fewer of its steps may never come again.
constexpr double kLeastCallsAStep = 0.5;
// With fewer samples, a line may lead by chance.
constexpr std::size_t kFewestOfCulprit = 10;
// A further line of the loop is named if it costs this share of what the first does.
constexpr double kAlsoNamedShare = 0.25;

Duration lost_to_own_code(const RankSummary& rank) {
  const analysis::HotLines& hot = rank.hot_lines;
  if (hot.culprits.empty() || hot.culprits.front().loop_line.count < kFewestOfCulprit ||
      !rank.steady_time || rank.steps.count == 0)
    return {};
  // The loop may only be waiting there: for a thread that loads, or for a GPU that is not seen.
  if (2 * rank.stalls.background_loading > rank.stalls.window) return {};
  const std::optional<analysis::GpuLedger> gpu = analysis::mean_steady_gpu({&rank, 1});
  if (!gpu && rank.setup.uses_cuda == true) return {};
  // Where no model is seen, the user's code is the model.
  const auto& time = rank.steady_time->time;
  if (!gpu && time[PhaseKind::kForward].value_or(Duration{}) == Duration{} &&
      time[PhaseKind::kBackward].value_or(Duration{}) == Duration{})
    return {};

  const double fraction = gpu ? share(gpu->idle_by_cause[analysis::IdleCause::kHost], gpu->span) *
                                    share(hot.own_code, hot.other)
                              : share(hot.own_code, rank.steady_time->span);
  return scaled(rank.stalls.window, fraction);
}

/// A trace has no samples. Its code has to come in most of several steps, and to have a name.
Duration lost_in_trace(const Script* script) {
  if (script == nullptr || script->summary.has_cpu_time || script->steps.size() < 2 ||
      script->origins.of_own_code.empty())
    return {};
  const replay::Origin& worst = script->origins.of_own_code.front();
  if (worst.count < kLeastCallsAStep || (!worst.site && worst.what.empty())) return {};
  const std::optional<analysis::GpuLedger> gpu = analysis::mean_steady_gpu({&script->summary, 1});
  const double fraction = ratio(worst.time, script->measured);
  return scaled(
      script->summary.stalls.window,
      gpu ? std::min(fraction, share(gpu->idle_by_cause[analysis::IdleCause::kHost], gpu->span))
          : fraction);
}

/// `reach` is its share of all the code outside the model's phases.
void advise(Sentence call, double reach, Finding& finding) {
  const std::int64_t rarer =
      std::min(rarer_to_reach(finding.lost_share, kTolerableCodeShare), kRarest);
  finding.fix = std::move(call);
  finding.fix +=
      {" {} times less often (from every step: if step % {} == 0). If each step needs it, make it "
       "cheaper, or "
       "move it to the loader's workers or another thread.",
       {rarer, rarer}};
  finding.changes = {{.knob = Knob::kOwnCodeRarer,
                      .amount = static_cast<double>(rarer),
                      .reach = std::min(reach, 1.0)}};
}

void describe_from_trace(const Script& script, Finding& finding) {
  const replay::Origin& worst = script.origins.of_own_code.front();
  const std::string name = worst.site ? worst.site->function : worst.what;
  if (worst.site) finding.where = {*worst.site};
  finding.evidence.push_back(Sentence{"Between launches, {} takes ", {name}} +=
                             part_of_step(script, worst.time));
  Nanos outside_model = 0;
  for (const replay::Action& action : script.actions) {
    const auto* const work = std::get_if<replay::Work>(&action);
    if (work != nullptr && work->activity == Activity::kOwnCode && work->phase == PhaseKind::kOther)
      outside_model += work->length;
  }
  // What the model itself runs on the CPU cannot be left out of a step.
  if (worst.time * script.step_count() <= outside_model) {
    advise({"Run {}", {name}}, ratio(worst.time * script.step_count(), outside_model), finding);
  } else {
    finding.fix = {"Make {} cheaper, or move its work to the GPU or to the loader's workers.",
                   {name}};
  }
}

void describe_from_samples(const RankSummary& rank, Finding& finding) {
  const Culprit& worst = rank.hot_lines.culprits.front();
  const auto of_run = [&](const LineCost& line) {
    return Share{share(line.time, rank.steady_time->span)};
  };

  if (worst.callee) {
    add_site(finding.where, worst.callee->site);
    Sentence& text = finding.evidence.emplace_back(
        Sentence{"By sampled stacks, {} takes {} of the time: ",
                 {worst.callee->site.function, of_run(worst.loop_line)}});
    for (const LineCost& line : worst.lines) {
      if (share(line.time, worst.lines.front().time) < kAlsoNamedShare) break;
      text += {&line == worst.lines.data() ? "{} at {}" : ", {} at {}", {of_run(line), line.site}};
      add_site(finding.where, line.site);
    }
  }
  for (const Culprit& culprit : rank.hot_lines.culprits) {
    if (share(culprit.loop_line.time, worst.loop_line.time) < kAlsoNamedShare) break;
    add_site(finding.where, culprit.loop_line.site);
    if (&culprit == &worst && worst.callee) continue;
    finding.evidence.push_back({"By sampled stacks, {} takes {} of the time",
                                {culprit.loop_line.site, of_run(culprit.loop_line)}});
  }
  advise(worst.callee ? Sentence{"Call {}", {worst.callee->site.function}}
                      : Sentence{"Run {}", {worst.loop_line.site}},
         share(worst.loop_line.time, rank.hot_lines.other), finding);
}

}  // namespace

std::optional<Finding> host_work(const ReplayedRun& run) {
  const std::optional<Affected> affected = affected_ranks(run, [&](const RankSummary& rank) {
    return rank.has_cpu_time ? lost_to_own_code(rank) : lost_in_trace(run.script_of(rank));
  });
  if (!affected) return std::nullopt;
  const RankSummary& rank = *affected->worst;

  Finding finding = affected->finding;
  finding.id = "host-work";
  finding.title = rank.stalls.on_gpu ? "The GPU waits for the loop's own Python"
                                     : "The loop's own Python takes time from training";
  finding.verdict = verdict_of(run, *affected, "runs its own code");
  finding.evidence = {cost_per_step(*affected)};
  finding.ordinary =
      finding.lost_share < kLeastShare || (!rank.has_cpu_time && may_lack_records(run));
  rank.has_cpu_time ? describe_from_samples(rank, finding)
                    : describe_from_trace(*affected->script, finding);
  return finding;
}

}  // namespace stoker::diagnose
