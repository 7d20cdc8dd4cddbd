#pragma once

// Who runs next, and where. It touches nothing; docs/sharing.md gives the rules.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "share/job.h"

namespace stoker::sharing {

/// A GPU, or a MIG slice.
struct Device {
  std::string uuid;
  std::string label;
  double usable_bytes = 0;
  double gpus = 1;  ///< What all of it counts as.
  bool is_slice = false;
  double foreign_bytes = 0;  ///< Of processes outside the queue.
  bool has_foreign_job = false;
  double unexplained_bytes = 0;
  std::map<std::int64_t, double> used_by;  ///< Each job, by the driver's figures.
};

struct Quotas {
  std::map<std::string, double> gpus;  ///< By user.
  std::optional<double> of_others;
  bool borrow = true;

  [[nodiscard]] std::optional<double> of(const std::string& user) const;
};

struct Decision {
  std::vector<Grant> grants;  ///< Empty if it has to wait,
  std::string reason;         ///< and then why.
  bool borrows = false;
  std::size_t place = 0;  ///< How many that have to wait come before it.
};

/// Throws `Error` if the job could not run even on an empty machine.
void check_possible(const QueuedJob& job, const std::vector<Device>& devices, const Quotas& quotas);

/// For each waiting job, by id. All that have grants can start together.
std::map<std::int64_t, Decision> schedule(const std::vector<QueuedJob>& jobs,
                                          const std::vector<Device>& devices, const Quotas& quotas,
                                          double now);

}  // namespace stoker::sharing
