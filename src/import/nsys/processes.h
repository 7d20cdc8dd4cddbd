#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "import/rank_builder.h"
#include "sqlite/database.h"

namespace stoker::import {

/// The processes of an export, each on its way to being a rank. Nsight packs the machine, the
/// process and the thread into one id, the last two in 24 bits each.
class NsysProcesses {
 public:
  explicit NsysProcesses(std::string file) : file_(std::move(file)) {}

  static std::int64_t pid_of(std::int64_t global_id) { return (global_id >> kIdBits) & kIdMask; }

  RankBuilder& of(std::optional<std::int64_t> global_id);
  Thread& thread(std::optional<std::int64_t> global_tid);

  /// By the global id of each.
  std::map<std::int64_t, RankBuilder>& all() { return builders_; }
  static std::int64_t global_pid(std::int64_t global_id) { return global_id & ~kIdMask; }
  static std::int64_t tid_of(std::int64_t global_id) { return global_id & kIdMask; }

 private:
  static constexpr int kIdBits = 24;
  static constexpr std::int64_t kIdMask = (std::int64_t{1} << kIdBits) - 1;

  std::string file_;
  std::map<std::int64_t, RankBuilder> builders_;
};

/// From a row that begins with "start" and "end"; nothing if they are lost or cannot be true.
std::optional<Interval> time_of(const sqlite::Statement& row);
std::optional<Instant> instant_of(std::optional<std::int64_t> nanoseconds);

}  // namespace stoker::import
