#include <algorithm>

#include "analysis/totals.h"
#include "base/text.h"
#include "diagnose/rules.h"

namespace stoker::diagnose {
namespace {

using analysis::Culprit;
using analysis::LineCost;

// Every loop has code between its calls. It is a finding from this share of the time on.
constexpr double kLeastShare = 0.15;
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
  return fraction < kLeastShare ? Duration{} : scaled(rank.stalls.window, fraction);
}

void add_site(std::vector<Site>& sites, const Site& site) {
  if (std::ranges::count(sites, site) == 0) sites.push_back(site);
}

}  // namespace

std::optional<Finding> host_work(const AnalysedRun& run) {
  const std::optional<Affected> affected = affected_ranks(run, lost_to_own_code);
  if (!affected) return std::nullopt;
  const RankSummary& rank = *affected->worst;
  const Culprit& worst = rank.hot_lines.culprits.front();
  const auto of_run = [&](const LineCost& line) {
    return Share{share(line.time, rank.steady_time->span)};
  };

  Finding finding = affected->finding;
  finding.id = "host-work";
  finding.title = rank.stalls.on_gpu ? "The GPU waits for the loop's own Python"
                                     : "The loop's own Python takes time from training";
  finding.verdict = verdict_of(run, *affected, "runs its own code");
  finding.evidence = {cost_per_step(*affected)};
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
  finding.fix = worst.callee ? Sentence{"Call {} less often", {worst.callee->site.function}}
                             : Sentence{"Run {} less often", {worst.loop_line.site}};
  finding.fix +=
      {", make it cheaper, or move it out of the loop: to the loader's workers if it "
       "prepares data, and else to another thread."};
  return finding;
}

}  // namespace stoker::diagnose
