#include "monitor/owners.h"

#include <utility>

#include "monitor/recorded_jobs.h"
#include "wire/environment.h"

namespace stoker::monitor {

std::optional<Owner> Owners::of(int pid) {
  const std::optional<devices::ProcessStatus> status = devices::status_of(pid);
  if (!status) return std::nullopt;
  now_.insert(before_.extract(status->id));
  const auto [entry, is_new] = now_.try_emplace(status->id);
  if (!is_new) return entry->second;
  const std::optional<bool> proof = devices::uses_gpu(pid);
  const std::optional<uid_t> uid = devices::uid_of(pid);
  if (uid && proof.value_or(sees_host_)) {
    entry->second = Owner{status->id, devices::user_name(*uid), shown_command(pid),
                          devices::variable_of(pid, wire::kFolderVariable), proof.has_value()};
  }
  return entry->second;
}

void Owners::next_round() { before_ = std::exchange(now_, {}); }

}  // namespace stoker::monitor
