#include "analysis/hot_lines.h"

#include <algorithm>
#include <set>
#include <span>
#include <tuple>

namespace stoker::analysis {
namespace {

constexpr std::size_t kKept = 3;
constexpr int kPhasesLookedBack = 16;
// Backward takes about twice as long as what it goes through, and seldom less than this.
constexpr double kLeastBackwardOverForward = 1.1;

using Function = std::pair<std::string, std::string>;
Function function_of(const Site& site) { return {site.file, site.function}; }

void add_to(Duration& sum, Duration more) { sum = std::min(sum + more, Duration{kMaxNanoseconds}); }

class LineTotals {
 public:
  void add(const Site& site, const SampledStack& samples) {
    LineCost& cost = lines_.try_emplace({site.file, site.line}, LineCost{site}).first->second;
    // A comprehension is a function of its own, on the line of the one that holds it.
    if (cost.site.function.ends_with('>')) cost.site = site;
    add_to(cost.time, samples.time);
    cost.count += samples.count;
  }

  [[nodiscard]] std::vector<LineCost> costliest() const {
    std::vector<LineCost> lines;
    lines.reserve(lines_.size());
    for (const auto& entry : lines_) lines.push_back(entry.second);
    std::ranges::stable_sort(lines, std::greater{}, &LineCost::time);
    lines.resize(std::min(lines.size(), kKept));
    return lines;
  }

 private:
  std::map<std::pair<std::string, int>, LineCost> lines_;
};

bool follows_forward(std::span<const Phase> phases, Instant at) {
  auto phase =
      std::ranges::upper_bound(phases, at, {}, [](const Phase& p) { return p.time.begin; });
  for (int back = 0; phase != phases.begin() && back < kPhasesLookedBack; ++back) {
    --phase;
    if (phase->kind != PhaseKind::kGc && phase->kind != PhaseKind::kCommunication)
      return phase->kind == PhaseKind::kForward && !phase->no_grad;
  }
  return false;
}

bool may_be_loss(const SampledStack& samples) {
  return samples.follows_forward && !samples.stack.in_library;
}

/// Tensors' operators have no Python frames, so a loss looks like any code of the user's. But
/// backward has to go through it too, and then takes longer than forward alone would make it.
bool computes_loss(const std::vector<SampledStack>& stacks, const HostLedger& ledger) {
  Duration forward = ledger.time[PhaseKind::kForward].value_or(Duration{});
  for (const SampledStack& samples : stacks)
    add_to(forward, may_be_loss(samples) ? samples.time : Duration{});
  return ledger.time[PhaseKind::kBackward] >= scaled(forward, kLeastBackwardOverForward);
}

/// The functions that the loop is written in: those that are under way in backward or an update.
std::set<Function> loop_functions(const Rank& rank, const std::vector<SampledStack>& stacks) {
  std::map<Function, std::size_t> counts;
  std::size_t all = 0;
  for (const SampledStack& samples : stacks) {
    if (samples.phase != PhaseKind::kBackward && samples.phase != PhaseKind::kOptimizer) continue;
    all += samples.count;
    for (const Site& site : samples.stack.calls) counts[function_of(site)] += samples.count;
  }
  std::set<Function> functions;
  // A sample at a phase's edge can be of its neighbour.
  for (const auto& [function, count] : counts) {
    if (count > 1 && 4 * count >= all) functions.insert(function);
  }
  for (const Phase& phase : rank.phases()) {
    const auto site = phase.is_backward() ? rank.sites.find(phase.site) : rank.sites.end();
    if (site != rank.sites.end()) functions.insert(function_of(site->second));
  }
  return functions;
}

std::vector<Culprit> culprits_of(const std::vector<const SampledStack*>& own,
                                 const std::set<Function>& loop) {
  struct Totals {
    LineTotals in_callee;
    LineTotals innermost;
  };
  LineTotals loop_lines;
  std::map<Site, Totals> by_loop_line;
  for (const SampledStack* samples : own) {
    const std::vector<Site>& calls = samples->stack.calls;
    std::size_t depth = calls.size() - 1;
    while (depth > 0 && !loop.contains(function_of(calls[depth]))) --depth;
    // With no sign of the loop's function, the script's top level is not what anyone would change.
    if (loop.empty()) depth = calls.size() - std::min<std::size_t>(calls.size(), 2);
    loop_lines.add(calls[depth], *samples);
    Totals& totals = by_loop_line[calls[depth]];
    totals.innermost.add(calls.back(), *samples);
    // A comprehension or a lambda is no function that the user would know by name.
    if (depth + 1 < calls.size() && !calls[depth + 1].function.ends_with('>'))
      totals.in_callee.add(calls[depth + 1], *samples);
  }
  std::vector<Culprit> culprits;
  for (const LineCost& line : loop_lines.costliest()) {
    const Totals& totals = by_loop_line[line.site];
    Culprit& culprit = culprits.emplace_back(Culprit{line, {}, totals.innermost.costliest()});
    const std::vector<LineCost> inside = totals.in_callee.costliest();
    if (!inside.empty() && inside.front().time > line.time / 5) culprit.callee = inside.front();
  }
  return culprits;
}

}  // namespace

std::vector<SampledStack> sampled_stacks(const AnalysedRank& analysed, const IntervalSet& parts) {
  const Rank& rank = analysed.rank();
  if (!rank.training_thread || rank.frames.size() <= 1) return {};
  UserCode code{rank};
  using Key = std::tuple<bool, bool, PhaseKind, std::optional<std::uint32_t>, FrameId>;
  std::map<Key, std::pair<Duration, std::size_t>> weights;
  const auto count = [&](const Key& key, const StackSample& sample) {
    add_to(weights[key].first, sample.weight);
    ++weights[key].second;
  };

  EnumMap<PhaseKind, Duration> sampled;
  const IntervalSet with_phases = parts.subtract(analysed.host().summed());
  for (const StackSample& sample : rank.threads[*rank.training_thread].samples) {
    if (!with_phases.contains(sample.at)) continue;
    analysed.host().visit(
        {sample.at, sample.at + Duration{1}},
        [&](Interval, PhaseKind kind, std::optional<std::uint32_t> phase) {
          std::optional<std::uint32_t> loader;
          if (kind == PhaseKind::kData) loader = rank.phases()[*phase].subject;
          count({false, kind == PhaseKind::kOther && follows_forward(rank.phases(), sample.at),
                 kind, loader, sample.frame},
                sample);
          add_to(sampled[kind], sample.weight);
        });
  }
  for (const auto& [loader, samples] : rank.worker_samples) {
    for (const StackSample& sample : samples) {
      if (parts.contains(sample.at) && code.stack_of(sample.frame).makes_batch)
        count({true, false, PhaseKind::kData, loader, sample.frame}, sample);
    }
  }

  const HostLedger ledger = analysed.host().ledger(parts);
  std::vector<SampledStack> stacks;
  for (const auto& [key, total] : weights) {
    const auto& [in_worker, after_forward, kind, loader, frame] = key;
    const Duration time = in_worker ? total.first
                                    : scaled(ledger.time[kind].value_or(Duration{}),
                                             share(total.first, sampled[kind]));
    stacks.push_back(
        {kind, loader, in_worker, after_forward, code.stack_of(frame), time, total.second});
  }
  return stacks;
}

std::vector<BlockingLine> blocking_lines(const AnalysedRank& analysed, const IntervalSet& parts) {
  const Rank& rank = analysed.rank();
  if (rank.call_frames.empty()) return {};
  UserCode code{rank};
  std::map<std::pair<Site, NameId>, LineCost> totals;
  for (const Thread& thread : rank.threads) {
    Instant outer_until = kAllTime.begin;  // The driver's call inside the runtime's is the same.
    for (const Slice& call : thread.calls) {
      const auto frame = rank.call_frames.find(call.detail);
      if (frame == rank.call_frames.end() || call.time.begin < outer_until) continue;
      outer_until = call.time.end;
      const std::vector<Site>& calls = code.stack_of(frame->second).calls;
      if (calls.empty() || !parts.contains(call.time.begin)) continue;
      LineCost& cost = totals[{calls.back(), call.name}];
      cost.time += call.time.length();
      ++cost.count;
    }
  }
  std::vector<BlockingLine> lines;
  lines.reserve(totals.size());
  for (const auto& [key, cost] : totals)
    lines.push_back({std::string{rank.names[key.second]}, {key.first, cost.time, cost.count}});
  std::ranges::stable_sort(lines, std::greater{},
                           [](const BlockingLine& line) { return line.cost.time; });
  return lines;
}

HotLines find_hot_lines(const AnalysedRank& analysed, const IntervalSet& parts) {
  HotLines hot{.blocking = blocking_lines(analysed, parts)};
  // A line that waits for the GPU is not working, though samples cannot tell.
  std::set<Site> waiting;
  for (const BlockingLine& line : hot.blocking) waiting.insert(line.cost.site);
  hot.blocking.resize(std::min(hot.blocking.size(), kKept));

  const std::vector<SampledStack> stacks = sampled_stacks(analysed, parts);
  const bool has_loss = !stacks.empty() && computes_loss(stacks, analysed.host().ledger(parts));
  std::vector<const SampledStack*> own;
  std::map<std::uint32_t, LineTotals> loading;
  for (const SampledStack& samples : stacks) {
    const UserStack& stack = samples.stack;
    const auto loader = analysed.rank().loaders.find(samples.loader.value_or(0));
    // Batches made without a DataLoader have no fetcher above them.
    if (samples.loader && (stack.makes_batch || loader == analysed.rank().loaders.end())) {
      add_to(hot.making[*samples.loader], samples.time);
      if (!stack.calls.empty()) loading[*samples.loader].add(stack.calls.back(), samples);
    }
    if (samples.phase != PhaseKind::kOther) continue;
    if (!stack.calls.empty() && waiting.contains(stack.calls.back())) continue;
    hot.other += samples.time;
    if (stack.calls.empty() || stack.in_framework || (has_loss && may_be_loss(samples))) continue;
    hot.own_code += samples.time;
    own.push_back(&samples);
  }
  for (const auto& [loader, lines] : loading) hot.loading[loader] = lines.costliest();
  if (!own.empty()) hot.culprits = culprits_of(own, loop_functions(analysed.rank(), stacks));
  return hot;
}

}  // namespace stoker::analysis
