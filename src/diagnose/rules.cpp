#include "diagnose/rules.h"

#include <cmath>
#include <map>

#include "analysis/totals.h"
#include "base/statistics.h"
#include "base/text.h"

namespace stoker::diagnose {
namespace {

// A rank or a place is named if it costs this share of what the worst does.
constexpr double kNamedShareOfWorst = 0.25;
constexpr std::size_t kOriginsNamed = 3;
constexpr std::size_t kLongestKernelName = 60;

struct Loss {
  const RankSummary* rank;
  Duration time;
  double share;
};

std::optional<Affected> affected_by(const std::vector<Loss>& losses) {
  const auto worst = std::ranges::max_element(losses, {}, &Loss::share);
  if (worst == losses.end() || worst->share < kMinLostShare) return std::nullopt;
  Affected affected{worst->rank, {.lost = worst->time, .lost_share = std::min(worst->share, 1.0)}};
  std::vector<int>& ranks = affected.finding.ranks;
  for (const Loss& loss : losses) {
    if (loss.share >= kNamedShareOfWorst * worst->share) ranks.push_back(loss.rank->rank);
  }
  std::ranges::sort(ranks);
  ranks.erase(std::ranges::unique(ranks).begin(), ranks.end());
  return affected;
}

/// Without its return type, its arguments and PyTorch's namespaces.
std::string short_name(std::string name) {
  for (const std::string_view noise : {"void ", "at::native::", "(anonymous namespace)::"}) {
    for (std::size_t at = name.find(noise); at != std::string::npos; at = name.find(noise, at))
      name.erase(at, noise.size());
  }
  name.resize(before(name, "(").size());
  return name.size() <= kLongestKernelName ? name : name.substr(0, kLongestKernelName - 3) + "...";
}

}  // namespace

std::optional<Affected> affected_ranks(const ReplayedRun& run,
                                       const std::function<Duration(const RankSummary&)>& lost) {
  std::vector<Loss> losses;
  for (const RankSummary& rank : run.ranks) {
    const Duration time = lost(rank);
    losses.push_back({&rank, time, share(time, rank.stalls.window)});
  }
  std::optional<Affected> affected = affected_by(losses);
  if (!affected) return std::nullopt;
  affected->script = run.script_of(*affected->worst);
  affected->finding.stalls = true;
  return affected;
}

std::optional<Affected> affected_scripts(const ReplayedRun& run,
                                         const std::function<Nanos(const Script&)>& time) {
  std::vector<Loss> losses;
  for (const Script* const script : run.scripts()) {
    const Nanos own = time(*script);
    losses.push_back(
        {&script->summary, duration_of(own * script->run_steps()), ratio(own, script->measured)});
  }
  std::optional<Affected> affected = affected_by(losses);
  if (affected) affected->script = run.script_of(*affected->worst);
  return affected;
}

Sentence verdict_of(const ReplayedRun& run, const Affected& affected, const std::string& doing) {
  const Share lost{affected.finding.lost_share};
  Sentence verdict =
      affected.worst->stalls.on_gpu
          ? Sentence{"The GPU sits idle {} of the time while the loop " + doing, {lost}}
          : Sentence{"The loop " + doing + " {} of the time", {lost}};
  if (run.distinct_ranks() > 1) verdict += {" on rank {}", {std::to_string(affected.worst->rank)}};
  return verdict += {"."};
}

Sentence cost_per_step(const Affected& affected) {
  const analysis::Stalls& stalls = affected.worst->stalls;
  const Finding& finding = affected.finding;
  Sentence sentence{stalls.on_gpu ? "GPU idle for it" : "Time lost"};
  sentence += {affected.worst->windows ? ", going by the windows: " : ": "};
  if (stalls.steps < 2 || stalls.evaluation > Duration{}) {
    sentence += {"{} of {} ({})", {finding.lost, stalls.window, Share{finding.lost_share}}};
    return stalls.steps < 2 ? sentence : sentence += {", over {}", {counted(stalls.steps, "step")}};
  }
  const Duration step = affected.worst->steps.mean.value_or(Duration{});
  return sentence += {"{} of each {} step ({}), over {}",
                      {scaled(step, finding.lost_share), step, Share{finding.lost_share},
                       counted(stalls.steps, "step")}};
}

Sentence part_of_step(const Script& script, Nanos time) {
  return {script.has_steps() ? "{} of each {} step ({})" : "{} of {} ({})",
          {duration_of(time), duration_of(script.measured), Share{ratio(time, script.measured)}}};
}

Sentence each_step(const Script& script, double count, std::string_view one,
                   std::string_view many) {
  const auto words = [&](double number) {
    const std::int64_t whole = std::llround(number);
    return Sentence{"{} {}", {whole, std::string{after(counted(whole, one, many), " ")}}};
  };
  if (!script.has_steps()) return words(count);
  if (count >= 0.95) return words(count) += {" a step"};
  return words(count * script.step_count()) += {" in {}", {counted(script.steps.size(), "step")}};
}

std::optional<Sentence> idle_for(const RankSummary& rank, analysis::IdleCause cause,
                                 const std::string& during) {
  const std::optional<analysis::GpuLedger> gpu = analysis::mean_steady_gpu({&rank, 1});
  const double idle = gpu ? share(gpu->idle_by_cause[cause], gpu->span) : 0;
  if (idle < kMinLostShare) return std::nullopt;
  Sentence sentence{"The GPU is idle {} of the time " + during, {Share{idle}}};
  if (rank.world_size > 1) sentence += {", on rank {}", {std::to_string(rank.rank)}};
  return sentence;
}

Sentence name_origins(const Script& script, std::span<const replay::Origin> origins,
                      std::vector<Site>& where) {
  Sentence text;
  std::vector<std::string_view> named;
  for (const replay::Origin& origin : origins.first(std::min(origins.size(), kOriginsNamed))) {
    if (origin.site) add_site(where, *origin.site);
    if (std::ranges::count(named, origin.what) > 0) continue;
    double calls = 0;
    for (const replay::Origin& other : origins)
      calls += other.what == origin.what ? other.count : 0;
    text += {named.empty() ? "{} (" : ", {} (", {origin.what}};
    text += each_step(script, calls, "call") += {")"};
    named.emplace_back(origin.what);
  }
  return text;
}

SomeTasks tasks_that(const Script& script, const std::function<bool(const Task&)>& test) {
  SomeTasks some;
  std::map<std::uint32_t, Nanos> by_name;
  for (const Task& task : script.tasks) {
    if (task.count == 0 || !test(task)) continue;
    some.time += task.time;
    some.count += task.count;
    by_name[task.name] += task.time;
  }
  if (const auto name = key_of_largest(by_name)) some.costliest = short_name(script.names[*name]);
  return some;
}

bool may_lack_records(const ReplayedRun& run) {
  return std::ranges::count(run.source.warnings, "unexplained-idle", &Warning::id) > 0;
}

Nanos kernel_time(const Script& script) {
  return script.time_of([](const Task& task) { return task.kind == replay::TaskKind::kKernel; });
}

std::int64_t rarer_to_reach(double share_now, double wanted, double interval) {
  const double rarer = share_now / std::max(1 - share_now, 1e-3) * (1 - wanted) / wanted;
  const double number = std::max(rarer, 2.0) * interval;
  const double unit = std::pow(10, std::floor(std::log10(std::max(number, 1.0))));
  // Not for the last bit of a quotient.
  return std::llround(std::ceil(number / unit - 1e-9) * unit);
}

void add_site(std::vector<Site>& sites, const Site& site) {
  if (std::ranges::count(sites, site) == 0) sites.push_back(site);
}

}  // namespace stoker::diagnose
