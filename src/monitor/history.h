#pragma once

// What `stoker serve` keeps, in SQLite. docs/watching.md has the format.

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/file_descriptor.h"
#include "monitor/watch.h"
#include "sqlite/database.h"
#include "usage/account.h"

namespace stoker::monitor {

/// STOKER_HISTORY, or else the user's own; to read, the machine's if the user has none.
std::filesystem::path default_history(bool to_write);

bool is_history(const std::filesystem::path& file);

class HistoryWriter {
 public:
  /// Throws `Error` if the file is no history, is of a later format, or has another writer.
  HistoryWriter(const std::filesystem::path& file, double keep_seconds);

  /// `seconds` is how long the snapshot stands for.
  void add(const Snapshot& snapshot, double seconds);
  /// All or nothing. If it throws `sqlite::Failure`, the next call tries again.
  void commit();

 private:
  /// A time, a GPU's UUID, and a user and command, which are empty for the whole GPU.
  using Key = std::tuple<std::int64_t, std::string, std::string, std::string>;

  void write_pending();
  void expire();

  FileDescriptor lock_;
  sqlite::Database database_;
  double keep_seconds_;
  std::map<Key, usage::Tally> pending_;
  std::map<std::string, usage::GpuName> gpus_;
  double first_at_ = 0;
  double last_at_ = 0;
  double expire_at_ = 0;
};

/// One GPU over one stretch of time.
struct HistoryPoint {
  double at = 0;
  usage::Tally tally;
};

struct GpuSeries {
  usage::GpuName gpu;
  double step_seconds = 0;
  std::vector<HistoryPoint> points;
};

/// Both take Unix seconds, and throw `Error`.
usage::Account read_history(const std::filesystem::path& file, double since);
std::vector<GpuSeries> read_series(const std::filesystem::path& file, double since);

}  // namespace stoker::monitor
