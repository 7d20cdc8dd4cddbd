#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>

#include "diagnose/bill.h"
#include "http/server.h"
#include "monitor/fleet.h"

namespace stoker::html {

/// What `stoker serve` answers: its page, its API and its metrics. For any thread.
class Dashboard {
 public:
  struct Sources {
    std::filesystem::path history;
    std::optional<monitor::Fleet> fleet;  ///< In place of this host.
    std::optional<diagnose::Price> price;
    double stale_seconds = 0;  ///< After so long without a snapshot, the last one is not given out.
  };

  explicit Dashboard(Sources sources) : sources_(std::move(sources)) {}

  void publish(monitor::Snapshot snapshot);
  http::Response answer(const http::Request& request);

 private:
  monitor::Snapshot latest();

  Sources sources_;
  std::mutex mutex_;  // Guards the next.
  monitor::Snapshot latest_;
};

}  // namespace stoker::html
