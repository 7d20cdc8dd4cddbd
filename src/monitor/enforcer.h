#pragma once

// Decides when policies act. It touches nothing itself.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "monitor/policy.h"
#include "monitor/watch.h"

namespace stoker::monitor {

/// Holds no command line, since it leaves the host.
struct Incident {
  enum class Stage : std::uint8_t { kAlert, kWarning, kEnd, kKill };

  const Policy* policy = nullptr;
  Stage stage = Stage::kAlert;
  std::string host;
  std::string message;
  std::vector<unsigned> gpus;
  std::vector<std::string> users;
  std::vector<int> pids;
  std::vector<devices::ProcessId> targets;  ///< To be warned or ended. None in a dry run.
};

class Enforcer {
 public:
  explicit Enforcer(std::vector<Policy> policies) : policies_(std::move(policies)) {}

  /// `seconds` have passed since the snapshot before.
  std::vector<Incident> check(const Snapshot& snapshot, double seconds);

 private:
  struct Case {
    double lasted = 0;
    std::optional<double> warned_at;  // These two are values of `lasted`.
    std::optional<double> ended_at;
    std::vector<devices::ProcessId> targets;
    bool is_closed = false;
  };

  static std::optional<Incident> advance(Case& open, Incident incident);

  std::vector<Policy> policies_;
  std::map<std::string, Case> cases_;
};

}  // namespace stoker::monitor
