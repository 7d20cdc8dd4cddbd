#include "import/recording/process_file.h"

#include <algorithm>
#include <tuple>

#include "base/text.h"

namespace stoker::import {
namespace {

// Above any batch or checkpoint, and low enough for sums of them not to overflow.
constexpr std::uint64_t kMaxQuantity = std::uint64_t{1} << 44U;

void set_loader(Loader& loader, const std::string& key, const std::string& value) {
  const std::optional<int> number = leading_number<int>(value);
  const bool flag = value == "1";
  if (key == "workers") {
    loader.workers = number;
    loader.has_workers = number > 0;
  }
  if (key == "batch_size") loader.batch_size = number;
  if (key == "prefetch_factor") loader.prefetch_factor = number;
  if (key == "persistent_workers") loader.persistent_workers = flag;
  if (key == "pin_memory") loader.pin_memory = flag;
  if (key == "iterable") loader.iterable = flag;
  if (key == "dataset") loader.dataset = value;
  if (key == "site") loader.site = static_cast<SiteId>(number.value_or(0));
  if (key == "collate_site") loader.collate_site = static_cast<SiteId>(number.value_or(0));
  if (key == "dataset_site") loader.dataset_site = static_cast<SiteId>(number.value_or(0));
}

void set_site(Site& site, const std::string& key, const std::string& value) {
  if (key == "file") site.file = value;
  if (key == "line") site.line = leading_number<int>(value).value_or(0);
  if (key == "function") site.function = value;
}

/// The thread that updates most, else runs backward most, else forward, else anything.
std::optional<std::size_t> training_thread_of(const Rank& rank) {
  const auto score = [](const Thread& thread) {
    const auto& phases = thread.phases;
    return std::tuple{std::ranges::count_if(phases, &Phase::is_backward),
                      std::ranges::count_if(phases, &Phase::is_update),
                      std::ranges::count(phases, PhaseKind::kForward, &Phase::kind),
                      std::ranges::count(phases, PhaseKind::kData, &Phase::kind)};
  };
  if (rank.threads.empty()) return std::nullopt;
  std::vector<decltype(score(rank.threads[0]))> scores;
  std::ranges::transform(rank.threads, std::back_inserter(scores), score);
  return static_cast<std::size_t>(std::ranges::max_element(scores) - scores.begin());
}

}  // namespace

Phase phase_from(const wire::Phase& recorded) {
  const Instant begin = instant_at(recorded.begin_ns);
  Phase phase{.time = {begin, begin + Duration{recorded.duration_ns}},
              .cpu = Duration{recorded.cpu_ns},
              .quantity = static_cast<std::int64_t>(std::min(recorded.quantity, kMaxQuantity)),
              .subject = recorded.subject,
              .site = recorded.site};
  const auto has = [&](std::uint8_t flag) { return (recorded.flags & flag) != 0; };
  switch (recorded.type) {
    case wire::PhaseType::kLoaderStart:
      phase.kind = PhaseKind::kData;
      phase.starts_pass = true;
      phase.new_loader = has(wire::kLoaderStartNewLoader);
      break;
    case wire::PhaseType::kFetch:
      phase.kind = PhaseKind::kData;
      phase.ends_pass = has(wire::kFetchExhausted);
      phase.was_ready = has(wire::kFetchWasReady);
      break;
    case wire::PhaseType::kForward:
      phase.kind = PhaseKind::kForward;
      phase.no_grad = has(wire::kForwardNoGrad);
      phase.eval_mode = has(wire::kForwardEvalMode);
      break;
    case wire::PhaseType::kBackward:
      phase.kind = PhaseKind::kBackward;
      phase.auxiliary = has(wire::kBackwardGradOnly);
      break;
    case wire::PhaseType::kOptimizer:
      phase.kind = PhaseKind::kOptimizer;
      break;
    case wire::PhaseType::kCommunication:
      phase.kind = PhaseKind::kCommunication;
      break;
    case wire::PhaseType::kCheckpoint:
      phase.kind = PhaseKind::kCheckpoint;
      break;
    case wire::PhaseType::kGc:
      phase.kind = PhaseKind::kGc;
      phase.explicit_call = has(wire::kGcExplicit);
      break;
  }
  return phase;
}

void ProcessImporter::add(const wire::Record& record) {
  if (const auto* phase = std::get_if<wire::Phase>(&record)) {
    add_phase(*phase);
  } else if (const auto* attribute = std::get_if<wire::Attribute>(&record)) {
    add_attribute(*attribute);
  } else if (const auto* sample = std::get_if<wire::WorkerCpu>(&record)) {
    Loader& loader = rank_.loaders[sample->loader];
    if (std::max(loader.worker_cpu, loader.worker_wall) > Duration{kMaxNanoseconds}) return;
    loader.worker_cpu += Duration{sample->cpu_ns};
    loader.worker_wall += Duration{sample->wall_ns};
  } else if (const auto* process = std::get_if<wire::Process>(&record)) {
    pid_ = static_cast<std::int64_t>(process->pid);
    rank_.host = process->host;
    rank_.clock_offset = Duration{process->clock_offset_ns};
  } else if (const auto* dropped = std::get_if<wire::Dropped>(&record)) {
    facts_.dropped += dropped->count;
  } else {
    facts_.ended = true;
  }
}

void ProcessImporter::add_phase(const wire::Phase& recorded) {
  const Phase phase = phase_from(recorded);
  if (!facts_.first_phase_unix_ns)
    facts_.first_phase_unix_ns = recorded.begin_ns + rank_.clock_offset.count();
  facts_.trains |= phase.kind == PhaseKind::kBackward || phase.kind == PhaseKind::kOptimizer;
  facts_.runs_model |= phase.kind == PhaseKind::kForward;
  if (keep_phases_) phases_by_thread_[recorded.thread].push_back(phase);
}

void ProcessImporter::add_attribute(const wire::Attribute& attribute) {
  const auto& [scope, id, key, value] = attribute;
  if (scope == wire::Scope::kLoader) set_loader(rank_.loaders[id], key, value);
  if (scope == wire::Scope::kSite) set_site(rank_.sites[id], key, value);
  if (scope != wire::Scope::kProcess) return;

  const std::optional<int> number = leading_number<int>(value);
  if (key == "rank") facts_.rank = number;
  if (key == "world_size") rank_.world_size = number;
  if (key == "cores") rank_.setup.cores = number;
  if (key == "threads") rank_.setup.threads = number;
  if (key == "cuda") rank_.setup.uses_cuda = value == "1";
}

Rank ProcessImporter::finish() && {
  for (auto& [tid, phases] : phases_by_thread_) {
    rank_.threads.push_back({.pid = pid_, .tid = tid, .phases = std::move(phases)});
  }
  seal(rank_);
  rank_.training_thread = training_thread_of(rank_);
  rank_.shows.values.fill(true);
  rank_.has_cpu_time = true;
  rank_.covers_start = true;
  return std::move(rank_);
}

}  // namespace stoker::import
