#include "share/scheduler.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/quantities.h"
#include "base/text.h"

namespace stoker::sharing {
namespace {

/// A display server with nothing to show takes no one's share.
constexpr double kNegligibleBytes = 64 << 20;
constexpr double kSecondsToRise = 600;
constexpr double kLongestBorrowerWait = 3600;
constexpr double kRounding = 1e-6;

struct Slot {
  const Device* device;
  double taken = 0;
  std::int64_t kept_for = 0;

  /// If the queue's own jobs all left.
  [[nodiscard]] double best_room() const {
    return device->usable_bytes -
           (device->foreign_bytes > kNegligibleBytes ? device->foreign_bytes : 0);
  }
  [[nodiscard]] double room() const { return best_room() - taken; }
};

/// A fraction is of a GPU, and a process can use only one slice.
bool suits(const Ask& ask, const Device& device) {
  return ask.bytes_of(device.usable_bytes) <= device.usable_bytes &&
         (!device.is_slice || ask.memory_bytes || ask.gpus == 1);
}

bool could_take(const Ask& ask, const Slot& slot) {
  return suits(ask, *slot.device) &&
         (ask.is_whole() ? !slot.device->has_foreign_job
                         : ask.bytes_of(slot.device->usable_bytes) <= slot.best_room());
}

bool takes_now(const Ask& ask, const Slot& slot) {
  return could_take(ask, slot) &&
         (ask.is_whole() ? slot.taken == 0
                         : ask.bytes_of(slot.device->usable_bytes) <= slot.room());
}

double least_gpus(const Ask& ask, const std::vector<Device>& devices) {
  double least = INFINITY;
  for (const Device& device : devices) {
    if (suits(ask, device))
      least =
          std::min(least, device.gpus * ask.bytes_of(device.usable_bytes) / device.usable_bytes);
  }
  return least * static_cast<double>(ask.devices());
}

class Scheduler {
 public:
  Scheduler(const std::vector<QueuedJob>& jobs, const std::vector<Device>& devices) {
    slots_.reserve(devices.size());
    for (const Device& device : devices) slots_.push_back({&device});
    for (const QueuedJob& job : jobs) {
      if (job.state == JobState::kRunning) occupy(job, job.grants);
    }
  }

  [[nodiscard]] double held_by(const std::string& user) { return held_[user]; }

  Decision decide(const QueuedJob& job) {
    std::vector<Slot*> found = slots_where(
        [&](const Slot& slot) { return slot.kept_for == 0 && takes_now(job.ask, slot); });
    if (found.size() < job.ask.devices()) {
      Decision waits{.reason = reason_for(job.ask), .place = blocked_++};
      keep_room_for(job);
      return waits;
    }
    // A part goes where it leaves least, and a whole job to real GPUs before slices.
    std::ranges::stable_sort(found, {}, [&](const Slot* slot) {
      const Device& device = *slot->device;
      return job.ask.is_whole() ? -device.gpus
                                : slot->room() - job.ask.bytes_of(device.usable_bytes);
    });
    Decision starts;
    for (std::size_t i = 0; i < job.ask.devices(); ++i) {
      const Device& device = *found[i]->device;
      const double bytes = job.ask.bytes_of(device.usable_bytes);
      starts.grants.push_back({device.uuid, device.label, bytes,
                               device.gpus * bytes / device.usable_bytes,
                               device.unexplained_bytes});
    }
    occupy(job, starts.grants);
    return starts;
  }

 private:
  template <typename Test>
  std::vector<Slot*> slots_where(const Test& test) {
    std::vector<Slot*> found;
    for (Slot& slot : slots_) {
      if (test(slot)) found.push_back(&slot);
    }
    return found;
  }

  void occupy(const QueuedJob& job, const std::vector<Grant>& grants) {
    for (const Grant& grant : grants) {
      held_[job.user] += grant.gpus;
      for (Slot* slot :
           slots_where([&](const Slot& one) { return one.device->uuid == grant.uuid; })) {
        const auto used = slot->device->used_by.find(job.id);
        slot->taken +=
            std::max(grant.bytes, used == slot->device->used_by.end() ? 0 : used->second);
      }
    }
  }

  /// Later jobs stay off the devices that are nearest to fitting this one, so that they drain.
  void keep_room_for(const QueuedJob& job) {
    std::vector<Slot*> found =
        slots_where([&](const Slot& slot) { return could_take(job.ask, slot); });
    if (found.size() < job.ask.devices()) return;
    std::ranges::stable_sort(found, {}, [](const Slot* slot) {
      return std::pair{slot->kept_for != 0, slot->taken / slot->device->usable_bytes};
    });
    for (std::size_t i = 0; i < job.ask.devices(); ++i) {
      if (found[i]->kept_for == 0) found[i]->kept_for = job.id;
    }
  }

  std::string reason_for(const Ask& ask) {
    const std::vector<Slot*> fitting =
        slots_where([&](const Slot& slot) { return takes_now(ask, slot); });
    if (fitting.size() >= ask.devices()) {
      const Slot& kept = **std::ranges::max_element(fitting, {}, &Slot::kept_for);
      return fmt::format("{} is kept for job {}, which comes first", kept.device->label,
                         kept.kept_for);
    }
    const std::vector<Slot*> suited =
        slots_where([&](const Slot& slot) { return suits(ask, *slot.device); });
    if (suited.empty()) return "no GPU that could take it answers";
    if (ask.is_whole()) {
      const auto foreign = std::ranges::count_if(
          suited, [](const Slot* slot) { return slot->device->has_foreign_job; });
      return fmt::format("needs {}, and {} free", counted(ask.devices(), "whole GPU"),
                         counted(fitting.size(), "is", "are")) +
             (foreign > 0 ? fmt::format("; processes outside the queue hold {}", foreign) : "");
    }
    const Slot& most = **std::ranges::max_element(suited, {}, &Slot::room);
    const double foreign = most.device->usable_bytes - most.best_room();
    return fmt::format("needs {}, and the most free is {} on {}",
                       gibibytes(ask.bytes_of(most.device->usable_bytes)), gibibytes(most.room()),
                       most.device->label) +
           (foreign > 0 ? "; processes outside the queue hold " + gibibytes(foreign) : "");
  }

  std::vector<Slot> slots_;
  std::map<std::string, double> held_;
  std::size_t blocked_ = 0;
};

}  // namespace

std::optional<double> Quotas::of(const std::string& user) const {
  const auto own = gpus.find(user);
  return own == gpus.end() ? of_others : own->second;
}

void check_possible(const QueuedJob& job, const std::vector<Device>& devices,
                    const Quotas& quotas) {
  if (devices.empty()) throw Error{"no GPU of this machine answers", "See: stoker doctor"};
  const auto suited = static_cast<std::size_t>(
      std::ranges::count_if(devices, [&](const Device& device) { return suits(job.ask, device); }));
  if (job.ask.memory_bytes && suited == 0) {
    throw Error{"no GPU here has " + gibibytes(*job.ask.memory_bytes),
                "The most that is usable is " +
                    gibibytes(std::ranges::max(devices, {}, &Device::usable_bytes).usable_bytes) +
                    "."};
  }
  if (suited < job.ask.devices()) {
    const bool has_slices = std::ranges::any_of(devices, &Device::is_slice);
    throw Error{fmt::format("--gpus {} can never start: this machine has {}{}", job.ask.gpus,
                            counted(suited, "GPU"), has_slices ? " without MIG" : ""),
                has_slices ? "Ask for a slice with --memory, or with --gpus 1." : "Ask for fewer."};
  }
  if (const auto quota = quotas.of(job.user);
      quota && !quotas.borrow && least_gpus(job.ask, devices) > *quota + kRounding) {
    throw Error{
        fmt::format("this job is larger than your GPU quota of {}, and borrowing is off", *quota),
        "Ask for less, or for a larger quota in the queue's queue.toml."};
  }
}

std::map<std::int64_t, Decision> schedule(const std::vector<QueuedJob>& jobs,
                                          const std::vector<Device>& devices, const Quotas& quotas,
                                          double now) {
  std::map<std::int64_t, Decision> decisions;
  std::vector<const QueuedJob*> waiting;
  for (const QueuedJob& job : jobs) {
    if (job.state != JobState::kWaiting) continue;
    if (job.is_asleep || job.is_cancelled) {
      decisions[job.id].reason = "its stoker submit is suspended";
    } else {
      waiting.push_back(&job);
    }
  }
  std::ranges::sort(waiting, {}, [&](const QueuedJob* job) {
    return std::pair{-job->priority - std::floor((now - job->submitted) / kSecondsToRise), job->id};
  });
  Scheduler scheduler{jobs, devices};
  const auto is_over = [&](const QueuedJob& job) {
    return scheduler.held_by(job.user) + least_gpus(job.ask, devices) >
           quotas.of(job.user).value_or(INFINITY) + kRounding;
  };
  std::vector<const QueuedJob*> borrowers;
  const auto decide = [&](const QueuedJob& job) {
    const bool borrows = is_over(job);
    (decisions[job.id] = scheduler.decide(job)).borrows = borrows;
  };
  for (const QueuedJob* job : waiting) {
    if (!is_over(*job) || (quotas.borrow && now - job->submitted > kLongestBorrowerWait)) {
      decide(*job);
    } else if (quotas.borrow) {
      borrowers.push_back(job);
    } else {
      decisions[job->id].reason =
          fmt::format("{} holds {:.3g} of a GPU quota of {}", job->user,
                      scheduler.held_by(job->user), quotas.of(job->user).value_or(0));
    }
  }
  for (const QueuedJob* job : borrowers) decide(*job);
  return decisions;
}

}  // namespace stoker::sharing
