#include "analysis/stalls.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/charges.h"
#include "base/statistics.h"

namespace stoker::analysis {
namespace {

// A loop that waits this share of the time between two batches is paced by its workers.
constexpr double kStarvedShare = 0.1;

void add(Cost& cost, const Charge& charge) {
  cost.wait += charge.wait;
  cost.lost += charge.lost;
}

std::optional<Site> site_of(const Rank& rank, SiteId id) {
  const auto site = rank.sites.find(id);
  return site == rank.sites.end() ? std::nullopt : std::optional{site->second};
}

/// Follows one loader's phases in order, and tells starting its workers from waiting for batches.
class LoaderAccount {
 public:
  explicit LoaderAccount(Loader loader) { result_.loader = std::move(loader); }

  void take(const Phase& phase, const Charge& charge, bool evaluation) {
    if (phase.site != 0) read_at_ = phase.site;
    const bool restarts = result_.loader.has_workers && result_.loader.persistent_workers != true;
    if (phase.starts_pass) {
      // The first start is not saved by keeping the workers.
      restarting_ = restarts && passes_++ > 0;
      result_.made_anew = result_.made_anew || (restarting_ && phase.new_loader);
      abandoned_passes_ += position_ == 1 && !finished_ ? 1 : 0;
      position_ = 0;
      if (restarting_ && charge.wait > Duration{}) ++result_.restarts.count;
    }
    finished_ = phase.ends_pass;
    if (evaluation) result_.evaluation_wait += charge.wait;
    // Each worker's first batch waits for that worker's start.
    const bool first_round = position_ < std::max(1, result_.loader.workers.value_or(1));
    if (phase.is_batch()) {
      ++position_;
      if (!first_round && charge.wait > Duration{}) {
        ++later_batches_;
        if (!phase.was_ready) later_wait_ += charge.wait;
        later_cycle_ += phase.time.end - previous_end_;
      }
      previous_end_ = phase.time.end;
      if (!evaluation && charge.wait > Duration{}) ++result_.batches.count;
    }

    if (restarts && (phase.ends_pass || (phase.starts_pass && restarting_))) {
      add(result_.restarts, charge);
    } else if (restarting_ && first_round) {
      (evaluation ? first_rounds_of_evaluation_ : first_rounds_) += charge;
    } else if (!evaluation) {
      add(result_.batches, charge);
      if (phase.was_ready && charge.wait > Duration{}) {
        ++result_.handovers.count;
        add(result_.handovers, charge);
      }
      result_.batch_cpu += scaled(phase.cpu, share(charge.wait, phase.time.length()));
    }
  }

  LoaderStalls finish(const Rank& rank) && {
    // Persistent workers, too, have to make a first batch before they can deliver it.
    Charge all = first_rounds_;
    all += first_rounds_of_evaluation_;
    result_.making = making_one_batch();
    result_.cycle = mean(later_cycle_, later_batches_);
    const Duration making = result_.making * static_cast<std::int64_t>(result_.restarts.count);
    const double kept = std::min(1.0, share(making, all.wait));
    add(result_.restarts, {scaled(all.wait, 1 - kept), scaled(all.lost, 1 - kept)});
    add(result_.batches, {scaled(first_rounds_.wait, kept), scaled(first_rounds_.lost, kept)});

    result_.site = site_of(rank, result_.loader.site != 0 ? result_.loader.site : read_at_);
    for (const SiteId id : {result_.loader.dataset_site, result_.loader.collate_site}) {
      if (const std::optional<Site> site = site_of(rank, id)) result_.code.push_back(*site);
    }
    result_.iterates_for_each_batch =
        abandoned_passes_ > 1 && 2 * abandoned_passes_ > result_.batches.count;
    return std::move(result_);
  }

 private:
  /// By one worker: from their pace if they set the loop's, and else from their CPU time.
  [[nodiscard]] Duration making_one_batch() const {
    const Loader& loader = result_.loader;
    const bool starved = share(later_wait_, later_cycle_) > kStarvedShare;
    const double busy_workers =
        starved ? loader.workers.value_or(1) : share(loader.worker_cpu, loader.worker_wall);
    return scaled(mean(later_cycle_, later_batches_), busy_workers);
  }

  LoaderStalls result_;
  SiteId read_at_ = 0;
  std::size_t passes_ = 0;
  std::size_t abandoned_passes_ = 0;  // After their first batch.
  bool finished_ = false;
  bool restarting_ = false;
  int position_ = 0;
  Instant previous_end_;
  Charge first_rounds_;
  Charge first_rounds_of_evaluation_;
  std::size_t later_batches_ = 0;
  Duration later_wait_{};
  Duration later_cycle_{};
};

using PausesByOrigin = std::map<std::pair<SiteId, bool>, Pauses>;

void add_pause(const Rank& rank, const Phase& phase, const Charge& charge, PausesByOrigin& all) {
  if (charge.wait == Duration{}) return;
  const auto [entry, added] = all.try_emplace({phase.site, bool{phase.explicit_call}});
  Pauses& pauses = entry->second;
  if (added) pauses = {.site = site_of(rank, phase.site), .explicit_call = phase.explicit_call};
  ++pauses.cost.count;
  add(pauses.cost, charge);
  pauses.longest = std::max(pauses.longest, charge.wait);
  pauses.largest_bytes = std::max(pauses.largest_bytes, phase.quantity);
}

Duration background_loading(const Rank& rank, Interval window) {
  Duration most{};
  for (std::size_t thread = 0; thread < rank.threads.size(); ++thread) {
    if (thread == rank.training_thread) continue;
    IntervalSet loading;
    for (const Phase& phase : rank.threads[thread].phases) {
      if (phase.kind == PhaseKind::kData) loading.append(phase.time);
    }
    most = std::max(most, loading.total_within(window));
  }
  return most;
}

/// Costliest first.
std::vector<Pauses> listed(const PausesByOrigin& all) {
  std::vector<Pauses> list;
  for (const auto& entry : all) list.push_back(entry.second);
  std::ranges::stable_sort(list, std::greater{},
                           [](const Pauses& pauses) { return pauses.cost.lost; });
  return list;
}

/// Sums do not say whose a wait was, so each kind's goes where most of its kind has gone.
void add_summed(const Steps& steps, Stalls& stalls) {
  const auto extend = [](Cost& cost, Duration wait) {
    const double growth = share(wait, cost.wait);
    cost.count +=
        static_cast<std::size_t>(std::min(static_cast<double>(cost.count) * growth, 1e15));
    add(cost, {wait, scaled(wait, share(cost.lost, cost.wait))});
  };
  Stretch sum;
  for (const auto& [stretch, first_number] : steps.summed) {
    stalls.steps += stretch->step_count();
    sum.batches += stretch->batches;
    sum.fetch_cpu += std::min(stretch->fetch_cpu, stretch->spent[PhaseKind::kData]);
    for (const PhaseKind kind : kEvery<PhaseKind>) sum.spent[kind] += stretch->spent[kind];
  }
  const auto loader = std::ranges::max_element(
      stalls.loaders, {}, [](const LoaderStalls& one) { return one.batches.wait; });
  if (loader != stalls.loaders.end()) {
    const Duration wait = sum.spent[PhaseKind::kData];
    // Receiving a ready batch goes on taking as long as it did.
    const Duration receiving =
        scaled(loader->handovers.wait,
               static_cast<double>(sum.batches) /
                   static_cast<double>(std::max<std::size_t>(loader->batches.count, 1)));
    const std::size_t batches = loader->batches.count + sum.batches;
    extend(loader->handovers, std::min(receiving, wait));
    extend(loader->batches, wait);
    loader->batches.count = batches;
    loader->batch_cpu += sum.fetch_cpu;
  }
  if (!stalls.saves.empty()) {
    Cost& cost = stalls.saves.front().cost;
    const std::size_t whole = cost.count;
    extend(cost, sum.spent[PhaseKind::kCheckpoint]);
    stalls.steps_with_saves += cost.count - whole;
  }
  if (!stalls.collections.empty())
    extend(stalls.collections.front().cost, sum.spent[PhaseKind::kGc]);
}

}  // namespace

Stalls find_stalls(const AnalysedRank& analysed, const IntervalSet& parts) {
  const Rank& rank = analysed.rank();
  const std::vector<Phase>& phases = rank.phases();
  const Charges all = charge_phases(analysed, parts);
  const std::vector<Charge>& charges = all.of_phases;
  Stalls stalls{
      .window = all.covered.total(),
      .evaluation =
          analysed.host().ledger(all.covered).time[PhaseKind::kEvaluation].value_or(Duration{}),
      .steps = static_cast<std::size_t>(std::ranges::count_if(analysed.steps().all, &Step::steady)),
      .on_gpu = all.on_gpu};

  std::map<std::uint32_t, LoaderAccount> loaders;
  std::set<std::optional<std::size_t>> saving_steps;
  PausesByOrigin saves;
  PausesByOrigin collections;
  for (std::size_t i = 0; i < phases.size(); ++i) {
    const Phase& phase = phases[i];
    if (phase.kind == PhaseKind::kData) {
      if (!loaders.contains(phase.subject)) {
        const auto known = rank.loaders.find(phase.subject);
        loaders.emplace(phase.subject, known == rank.loaders.end() ? Loader{} : known->second);
      }
      loaders.at(phase.subject).take(phase, charges[i], analysed.evaluation()[i]);
    }
    if (phase.kind == PhaseKind::kCheckpoint && charges[i].wait > Duration{}) {
      add_pause(rank, phase, charges[i], saves);
      saving_steps.insert(analysed.steps().index_at(phase.time.begin));
    }
    if (phase.kind == PhaseKind::kGc) add_pause(rank, phase, charges[i], collections);
    if (phase.kind == PhaseKind::kBackward && !stalls.loop_site)
      stalls.loop_site = site_of(rank, phase.site);
  }
  for (auto& [id, account] : loaders) {
    stalls.loaders.push_back(std::move(account).finish(rank));
    stalls.loaders.back().id = id;
  }
  stalls.steps_with_saves = saving_steps.size();
  stalls.background_loading = background_loading(rank, all.covered.hull());
  stalls.saves = listed(saves);
  stalls.collections = listed(collections);
  add_summed(analysed.steps(), stalls);
  saving_steps.erase(std::nullopt);
  const bool all_known = saving_steps.size() > 1 && analysed.steps().summed.empty();
  const std::size_t steps =
      all_known ? saving_steps.rbegin()->value() - saving_steps.begin()->value() : stalls.steps;
  const std::size_t intervals = all_known ? saving_steps.size() - 1 : stalls.steps_with_saves;
  stalls.steps_between_saves =
      static_cast<double>(steps) / static_cast<double>(std::max<std::size_t>(intervals, 1));
  return stalls;
}

}  // namespace stoker::analysis
