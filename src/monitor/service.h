#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "monitor/history.h"
#include "monitor/responder.h"

namespace stoker::monitor {

/// Samples this host, keeps its history and enforces policies.
class Service {
 public:
  struct Settings {
    Duration interval;
    std::filesystem::path history;
    Duration keep;
    std::vector<Policy> policies;
    std::function<void(const std::string&)> log;
  };

  /// Throws `Error` if the driver or the history cannot be used.
  explicit Service(Settings settings);

  Snapshot sample();
  /// Samples at each interval until it is interrupted.
  void run(const std::function<void(Snapshot)>& publish);

 private:
  void commit();

  Duration interval_;
  std::function<void(const std::string&)> log_;
  Watch watch_{Findings::kNone};
  std::optional<HistoryWriter> history_;
  Enforcer enforcer_;
  Responder responder_{log_};
  std::int64_t sampled_ns_ = 0;
  std::int64_t commit_at_ns_ = 0;
  bool is_failing_ = false;
};

}  // namespace stoker::monitor
