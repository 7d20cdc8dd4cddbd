#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "monitor/follower.h"

namespace stoker::storage {

/// The progress of a job that is being recorded, by the first of its processes that makes steps.
class LiveJob {
 public:
  explicit LiveJob(std::filesystem::path recording) : recording_(std::move(recording)) {}

  /// Nothing before its second step, and after its end.
  std::optional<analysis::Progress> look();
  [[nodiscard]] bool has_ended() const;

 private:
  std::filesystem::path recording_;
  std::map<std::filesystem::path, monitor::Follower> files_;
};

}  // namespace stoker::storage
