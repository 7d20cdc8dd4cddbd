#include "monitor/history_format.h"

#include <fmt/ranges.h>

#include <fstream>

#include "base/environment.h"
#include "base/files.h"
#include "monitor/history.h"

namespace stoker::monitor {
namespace {

constexpr const char* kMachineHistory = "/var/lib/stoker/history.db";

std::int64_t only_number(sqlite::Database& database, const std::string& sql) {
  sqlite::Statement statement = database.prepare(sql);
  return statement.step() ? statement.integer(0).value_or(0) : 0;
}

}  // namespace

std::filesystem::path default_history(bool to_write) {
  if (std::string chosen = variable("STOKER_HISTORY"); !chosen.empty()) return chosen;
  std::filesystem::path own = state_folder() / "history.db";
  if (to_write || access(own.c_str(), F_OK) == 0 || access(kMachineHistory, F_OK) != 0) return own;
  return kMachineHistory;
}

bool is_history(const std::filesystem::path& file) {
  std::error_code ignored;
  std::string head;
  return std::filesystem::is_regular_file(file, ignored) &&
         std::ifstream{file}.read(head.assign(15, ' ').data(), 15) && head == "SQLite format 3";
}

sqlite::Database open_history(const std::filesystem::path& file, bool create) {
  try {
    sqlite::Database database = sqlite::Database::to_share(file, create);
    if (create && only_number(database, "SELECT count(*) FROM sqlite_schema") == 0) {
      database.execute(fmt::format(
          R"(BEGIN;
          PRAGMA application_id = {};
          PRAGMA user_version = {};
          CREATE TABLE gpus (id INTEGER PRIMARY KEY, uuid TEXT NOT NULL UNIQUE, position INTEGER,
                             model TEXT, memory_bytes REAL, first_seen REAL, last_seen REAL);
          CREATE TABLE jobs (id INTEGER PRIMARY KEY, user TEXT NOT NULL, command TEXT NOT NULL,
                             UNIQUE (user, command));
          CREATE TABLE tallies (span INTEGER, at INTEGER, gpu INTEGER, job INTEGER, {} REAL,
                                peak_memory_bytes REAL, PRIMARY KEY (span, at, gpu, job))
                               WITHOUT ROWID;
          COMMIT;)",
          kHistoryApplication, kHistoryFormat, fmt::join(kSummedColumns, " REAL, ")));
    }
    if (only_number(database, "PRAGMA application_id") != kHistoryApplication)
      throw Error{file.string() + " is not a history of stoker serve", "Name another file."};
    if (only_number(database, "PRAGMA user_version") > kHistoryFormat)
      throw Error{file.string() + " is the history of a later stoker", "Update stoker."};
    return database;
  } catch (const sqlite::Failure& failure) {
    throw Error{fmt::format("cannot open the history {}: {}", file.string(), failure.what()),
                "Check the file and its permissions, or name another."};
  }
}

}  // namespace stoker::monitor
