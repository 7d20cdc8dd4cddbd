#include "tune/candidates.h"

#include <fmt/format.h>

#include <cmath>

#include "base/quantities.h"
#include "base/text.h"

namespace stoker::tune {
namespace {

using changes::Knob;
using changes::Settings;

constexpr std::int64_t kUsualPrefetch = 2;
constexpr std::int64_t kMostWorkersOnChance = 8;
constexpr std::int64_t kBatchGrowth = 4;
// Fewer say nothing of a speed.
constexpr std::size_t kFewestTurns = 20;
constexpr double kNotableOptimizerShare = 0.05;

class Proposer {
 public:
  Proposer(const replay::ReplayedRun& run, const Evidence& evidence, const Circumstances& given)
      : rank_(&run.ranks.front()),
        evidence_(&evidence),
        given_(&given),
        on_gpu_(rank_->setup.uses_cuda == true) {
    const auto& loaders = rank_->stalls.loaders;
    const auto busiest =
        std::ranges::max_element(loaders, {}, [](const auto& own) { return own.batches.count; });
    if (busiest != loaders.end()) loader_ = busiest->loader;
    for (const auto& [rank, own] : evidence.ranks) {
      for (const auto& entry : own.loaders) has_epochs_ = has_epochs_ || entry.second.size() > 1;
    }
  }

  void for_finding(const diagnose::Finding& finding) {
    finding_ = finding.id;
    Settings own;
    bool whole = !finding.changes.empty();
    for (const changes::Change& change : finding.changes) whole = translate(change, own) && whole;
    add(own, whole && finding.predicted ? std::optional{finding.predicted->speedup} : std::nullopt);
    // Another number of threads may not be exact, where the rest is.
    if (own.contains("threads") && own.size() > 1) {
      const changes::Value threads = own.extract("threads").mapped();
      add(own);
      add({{"threads", threads}});
    }
    if (own.contains("workers") && own.contains("persistent_workers"))
      add({{"workers", own.at("workers")}});
    add_alternatives(own.empty());
  }

  void on_chance() {
    finding_ = {};
    if (given_->kept.contains("batch") && loader_.batch_size)
      add({{"batch", *loader_.batch_size * kBatchGrowth}});
    const auto& time = rank_->steady_time;
    if (time && share(time->time[PhaseKind::kOptimizer].value_or(Duration{}), time->span) >
                    kNotableOptimizerShare)
      add({{"fused_optimizer", true}});
    if (on_gpu_) add({{"tf32", true}});
    if (!given_->kept.contains("precision")) add({{"precision", "bf16"}});
    if (rank_->setup.census.convolutions > 0) add({{"channels_last", true}});
    if (rank_->setup.census.convolutions > 0 && on_gpu_) add({{"cudnn_benchmark", true}});
    if (rank_->compile.count == 0) add({{"compile", true}});
  }

  std::vector<Candidate> take() && { return std::move(candidates_); }

 private:
  /// False if it cannot be made from outside.
  bool translate(const changes::Change& change, Settings& own) const {
    const auto amount = static_cast<std::int64_t>(std::llround(change.amount));
    switch (change.knob) {
      case Knob::kWorkers:
        return loader_.iterable != true && own.emplace("workers", amount).second;
      case Knob::kPersistentWorkers:
        // It can go wrong only in a second epoch, so a trial has to have one.
        if (has_epochs_ && loader_.persistent_workers != true) own["persistent_workers"] = true;
        return true;
      case Knob::kThreads:
        return own.emplace("threads", amount).second;
      case Knob::kBatch:
        return loader_.batch_size && own.emplace("batch", amount).second;
      case Knob::kPrecision:
        if (is_one_of(change.text, {"tf32", "fp8"})) return own.emplace(change.text, true).second;
        return own.emplace("precision", change.text).second;
      default:
        break;
    }
    static const std::multimap<Knob, const char*> flags{
        {Knob::kPinMemory, "pin_memory"},       {Knob::kPinMemory, "non_blocking"},
        {Knob::kKeepAllocations, "keep_cache"}, {Knob::kCudaGraphs, "cuda_graphs"},
        {Knob::kGcFreeze, "gc_freeze"},         {Knob::kFuse, "compile"},
        {Knob::kChannelsLast, "channels_last"}, {Knob::kFusedOptimizer, "fused_optimizer"}};
    for (auto [flag, end] = flags.equal_range(change.knob); flag != end; ++flag)
      own[flag->second] = true;
    return flags.contains(change.knob);
  }

  void add_alternatives(bool has_no_fix) {
    if ((finding_ == "storage-bound" || (finding_ == "data-wait" && has_no_fix)) &&
        loader_.iterable != true && loader_.workers) {
      const auto cores = static_cast<std::int64_t>(rank_->setup.cores.value_or(1));
      Settings more{{"workers", std::max<std::int64_t>(2 * std::int64_t{*loader_.workers},
                                                       std::min(cores, kMostWorkersOnChance))}};
      translate({Knob::kPersistentWorkers}, more);
      add(more);
    }
    if (finding_ == "data-wait" && loader_.workers > 0 && loader_.prefetch_factor <= kUsualPrefetch)
      add({{"prefetch_factor", 4 * kUsualPrefetch}});
    if (finding_ == "checkpoint") add({{"background_saves", true}});
    if (finding_ == "blocking-sync") add({{"non_blocking", true}, {"pin_memory", true}});
    if (finding_ == "allocation") add({{"expandable_segments", true}});
    if (finding_ == "fp32-math" && !given_->kept.contains("precision"))
      add({{"precision", "fp16"}});
    if (finding_ == "low-occupancy" && loader_.batch_size)
      add({{"batch", 2 * std::int64_t{*loader_.batch_size}}});
    if (finding_ == "exposed-communication") {
      for (const std::int64_t megabytes : {100, 5}) add({{"ddp_bucket_mb", megabytes}});
    }
  }

  /// Takes fewer workers if that is enough to fit.
  std::string fit_shared_memory(Settings& own) const {
    if (!own.contains("workers") && !own.contains("prefetch_factor")) return {};
    const auto value = [&](const char* name, std::int64_t otherwise) {
      return static_cast<double>(own.contains(name) ? std::get<std::int64_t>(own.at(name))
                                                    : otherwise);
    };
    const double batch = evidence_->batch_bytes * static_cast<double>(evidence_->world);
    const double each =
        batch * value("prefetch_factor", loader_.prefetch_factor.value_or(kUsualPrefetch));
    const double workers = value("workers", loader_.workers.value_or(0));
    // One more batch is in the loop's hands.
    if ((workers * each) + batch <= given_->shared_memory_bytes) return {};
    const double fitting = std::floor((given_->shared_memory_bytes - batch) / each);
    if (own.contains("workers") && fitting > loader_.workers.value_or(0)) {
      own["workers"] = static_cast<std::int64_t>(fitting);
      return {};
    }
    return fmt::format(
        "it needs {} of shared memory, and /dev/shm has {} free; give it "
        "more, as with docker run --shm-size",
        spell_amount((workers * each) + batch, "B"),
        spell_amount(given_->shared_memory_bytes, "B"));
  }

  void add(Settings own, std::optional<double> predicted = {}) {
    const Settings asked = own;
    std::string obstacle = fit_shared_memory(own);
    if (own != asked) predicted.reset();
    std::erase_if(own, [&](const auto& entry) {
      const auto kept = given_->kept.find(entry.first);
      return kept != given_->kept.end() && kept->second == entry.second;
    });
    if (own.contains("batch") && evidence_->stopped == 0 &&
        evidence_->turns * static_cast<std::size_t>(loader_.batch_size.value_or(0)) <
            kFewestTurns * static_cast<std::size_t>(std::get<std::int64_t>(own.at("batch"))))
      return;
    const bool idle = own.size() == 1 && own.contains("persistent_workers") && !loader_.has_workers;
    if (own.empty() || idle || std::ranges::count(candidates_, own, &Candidate::settings) > 0)
      return;
    candidates_.push_back({std::move(own), finding_, predicted, std::move(obstacle)});
  }

  const analysis::RankSummary* rank_;
  const Evidence* evidence_;
  const Circumstances* given_;
  bool on_gpu_;
  bool has_epochs_ = false;
  Loader loader_;  // The one that gave most batches.
  std::string_view finding_;
  std::vector<Candidate> candidates_;
};

}  // namespace

std::vector<Candidate> candidates_for(const replay::ReplayedRun& run,
                                      const diagnose::Diagnosis& diagnosis,
                                      const Evidence& evidence,
                                      const Circumstances& circumstances) {
  Proposer proposer{run, evidence, circumstances};
  for (const diagnose::Finding& finding : diagnosis.findings) proposer.for_finding(finding);
  proposer.on_chance();
  return std::move(proposer).take();
}

}  // namespace stoker::tune
