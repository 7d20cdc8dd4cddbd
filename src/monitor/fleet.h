#pragma once

// Many hosts, through a Prometheus server that scrapes `stoker serve` or dcgm-exporter on each.

#include <string>
#include <vector>

#include "monitor/history.h"
#include "monitor/watch.h"
#include "usage/account.h"

namespace stoker::monitor {

/// Times are Unix seconds. Everything throws `Error` if the server does not answer as one.
class Fleet {
 public:
  explicit Fleet(std::string url);

  [[nodiscard]] usage::Account account(double since) const;
  [[nodiscard]] std::vector<GpuSeries> series(double since) const;
  /// One for each host, with its GPUs' figures and users but no processes.
  [[nodiscard]] std::vector<Snapshot> now() const;

 private:
  std::string url_;
};

}  // namespace stoker::monitor
