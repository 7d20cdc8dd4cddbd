#include "monitor/enforcer.h"

#include <fmt/ranges.h>

namespace stoker::monitor {
namespace {

constexpr double kSecondsToObey = 30;

bool is_excepted(const Policy& policy, const Holder& holder) {
  return std::ranges::count(policy.except_users, holder.user()) > 0;
}

void add_holder(Incident& incident, const Holder& holder) {
  if (std::ranges::count(incident.pids, holder.pid) == 0) incident.pids.push_back(holder.pid);
  if (std::ranges::count(incident.users, holder.user()) == 0)
    incident.users.push_back(holder.user());
}

/// Many jobs leave an idle context on a GPU that they do not use.
bool works_elsewhere(const Holder& holder, const Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.gpus, [&](const WatchedGpu& gpu) {
    return !usage::is_idle(gpu.verdict.state) &&
           std::ranges::count(gpu.holders, holder.pid, &Holder::pid) > 0;
  });
}

std::optional<Incident> of_gpu_state(const Policy& policy, const WatchedGpu& gpu,
                                     const Snapshot& snapshot) {
  const bool is_hot = policy.when == Condition::kHot;
  const usage::State state =
      policy.when == Condition::kIdle ? usage::State::kHeldIdle : usage::State::kHung;
  if (is_hot ? !(gpu.figures.celsius > policy.limit) : gpu.verdict.state != state)
    return std::nullopt;
  Incident incident{.policy = &policy, .gpus = {gpu.id.index}};
  for (const Holder& holder : gpu.holders) {
    if (!holder.computes || is_excepted(policy, holder)) continue;
    add_holder(incident, holder);
    if (holder.owner && holder.may_signal && (is_hot || !works_elsewhere(holder, snapshot)))
      incident.targets.push_back(holder.owner->process);
  }
  if (!is_hot && incident.pids.empty() && !gpu.holders.empty()) return std::nullopt;
  incident.message =
      is_hot
          ? fmt::format("GPU {} is at {:.0f} C", gpu.id.index, gpu.figures.celsius.value_or(0))
          : fmt::format("GPU {} is {}: {}", gpu.id.index, usage::kStateNames[state], gpu.evidence);
  return incident;
}

std::vector<Incident> of_quotas(const Policy& policy, const Snapshot& snapshot) {
  std::map<std::string, std::pair<double, Incident>> by_user;
  for (const WatchedGpu& gpu : snapshot.gpus) {
    for (const Holder& holder : gpu.holders) {
      if (!holder.owner || !holder.computes || is_excepted(policy, holder)) continue;
      auto& [held, incident] = by_user[holder.user()];
      held += holder.share;
      add_holder(incident, holder);
      if (std::ranges::count(incident.gpus, gpu.id.index) == 0)
        incident.gpus.push_back(gpu.id.index);
      // Only the newest process would go, which has the least to lose.
      const devices::ProcessId& process = holder.owner->process;
      if (holder.may_signal && (incident.targets.empty() ||
                                std::tie(process.started, process.pid) >
                                    std::tie(incident.targets[0].started, incident.targets[0].pid)))
        incident.targets = {process};
    }
  }
  std::vector<Incident> over;
  for (auto& [user, entry] : by_user) {
    auto& [held, incident] = entry;
    if (held <= policy.limit.value_or(0) + 1e-6) continue;
    incident.policy = &policy;
    incident.message = fmt::format("{} holds {:.3g} GPUs, over the quota of {}", user, held,
                                   policy.limit.value_or(0));
    over.push_back(std::move(incident));
  }
  return over;
}

std::vector<Incident> breaches_of(const Policy& policy, const Snapshot& snapshot) {
  if (policy.when == Condition::kOverQuota) return of_quotas(policy, snapshot);
  std::vector<Incident> all;
  for (const WatchedGpu& gpu : snapshot.gpus) {
    if (std::optional<Incident> incident = of_gpu_state(policy, gpu, snapshot))
      all.push_back(std::move(*incident));
  }
  return all;
}

std::string pids_of(const std::vector<devices::ProcessId>& processes) {
  std::string text;
  for (const devices::ProcessId& process : processes)
    text += (text.empty() ? "" : ", ") + std::to_string(process.pid);
  return text;
}

}  // namespace

std::optional<Incident> Enforcer::advance(Case& open, Incident incident) {
  using Stage = Incident::Stage;
  const Policy& policy = *incident.policy;
  if (open.is_closed || open.lasted < policy.for_seconds) return std::nullopt;
  incident.message += fmt::format(", for {:.0f} s", open.lasted);
  if (!incident.pids.empty()) {
    incident.message += fmt::format(" ({}; pid {})", fmt::join(incident.users, ", "),
                                    fmt::join(incident.pids, ", "));
  }
  const char* const dry = policy.dry_run ? "Dry run: " : "";
  if (!open.warned_at) {
    open = {.lasted = open.lasted, .warned_at = open.lasted, .targets = incident.targets};
    open.is_closed = !policy.end_job || incident.targets.empty();
    if (!open.is_closed) {
      incident.stage = Stage::kWarning;
      incident.message += fmt::format(". {}pid {} will be ended in {:.0f} s if this goes on", dry,
                                      pids_of(open.targets), policy.grace_seconds);
    } else if (policy.end_job) {
      incident.message +=
          ". Nothing will be ended: no process is known beyond doubt to be the cause";
    }
  } else {
    // Only those that were warned, and are still beyond doubt.
    std::erase_if(incident.targets, [&](const devices::ProcessId& process) {
      return std::ranges::count(open.targets, process) == 0;
    });
    const double due =
        open.ended_at ? *open.ended_at + kSecondsToObey : *open.warned_at + policy.grace_seconds;
    if (open.lasted < due || incident.targets.empty()) return std::nullopt;
    incident.stage = open.ended_at ? Stage::kKill : Stage::kEnd;
    incident.message += fmt::format(". {}{} pid {}", dry, open.ended_at ? "killing" : "ending",
                                    pids_of(incident.targets));
    open.is_closed = open.ended_at || policy.dry_run;
    open.ended_at = open.lasted;
  }
  if (policy.dry_run || incident.stage == Stage::kAlert) incident.targets.clear();
  return incident;
}

std::vector<Incident> Enforcer::check(const Snapshot& snapshot, double seconds) {
  std::vector<Incident> due;
  std::map<std::string, Case> still_open;
  for (const Policy& policy : policies_) {
    for (Incident& incident : breaches_of(policy, snapshot)) {
      // A new holder starts with a clean slate.
      std::ranges::sort(incident.pids);
      const bool of_heat = policy.when == Condition::kHot && !policy.end_job;
      const std::string key = fmt::format("{} {} {}", &policy - policies_.data(), incident.gpus,
                                          of_heat ? std::vector<int>{} : incident.pids);
      const auto known = cases_.find(key);
      Case& open = still_open[key] = known == cases_.end() ? Case{} : known->second;
      if (known != cases_.end()) open.lasted += seconds;
      incident.host = snapshot.host;
      if (std::optional<Incident> next = advance(open, std::move(incident)))
        due.push_back(std::move(*next));
    }
  }
  cases_ = std::move(still_open);
  return due;
}

}  // namespace stoker::monitor
