#include <fmt/format.h>

#include <cmath>

#include "monitor/history.h"
#include "monitor/history_format.h"

namespace stoker::monitor {
namespace {

constexpr double kPointsOfSeries = 240;

std::string tally_sql() {
  std::string sql;
  for (const char* const column : kSummedColumns) sql += fmt::format("total({}), ", column);
  return sql + "max(peak_memory_bytes)";
}

std::optional<double> real_or_null(const sqlite::Statement& row, int column) {
  return row.integer(column) ? std::optional{row.real(column)} : std::nullopt;
}

/// From the columns of `tally_sql`, which come first.
usage::Tally tally_in(const sqlite::Statement& row) {
  usage::Tally tally;
  int column = 0;
  for (double& seconds : tally.seconds.values) seconds = row.real(column++);
  tally.percent_seconds = row.real(column++);
  tally.joules = row.real(column++);
  tally.powered_seconds = row.real(column++);
  tally.peak_memory_bytes = real_or_null(row, column);
  return tally;
}

constexpr int kAfterTally = kSummedColumns.size() + 1;
constexpr const char* kGpuColumns = "position, uuid, model, memory_bytes";

usage::GpuName gpu_in(const sqlite::Statement& row) {
  return {"", row.integer(kAfterTally), std::string{row.text(kAfterTally + 1)},
          std::string{row.text(kAfterTally + 2)}, real_or_null(row, kAfterTally + 3)};
}

/// The finest rows that still reach back so far.
std::int64_t finest_span(double since) {
  const double age = unix_seconds() - since;
  return std::ranges::find_if(kRollUps, [&](const RollUp& one) { return age < one.kept_seconds; })
      ->span;
}

/// Whole hours from their own rows, and the part of an hour before them from finer ones.
std::string rows_since(double since) {
  const std::int64_t hour = kRollUps.back().span;
  const std::int64_t span = finest_span(since);
  const std::int64_t first = static_cast<std::int64_t>(since) / span * span;
  return fmt::format(
      "(SELECT * FROM tallies WHERE span = {0} AND at >= {1} UNION ALL "
      "SELECT * FROM tallies WHERE span = {2} AND at >= {3} AND at < {1}) JOIN gpus ON gpus.id = "
      "gpu",
      hour, (first + hour - 1) / hour * hour, span, first);
}

void add_gpus(sqlite::Database& database, double since, usage::Account& account) {
  sqlite::Statement row = database.prepare(
      fmt::format("SELECT {}, {}, first_seen, last_seen FROM {} WHERE job = 0 GROUP BY gpu "
                  "ORDER BY position",
                  tally_sql(), kGpuColumns, rows_since(since)));
  while (row.step()) {
    usage::GpuUse& use = account.gpus.emplace_back(usage::GpuUse{gpu_in(row), tally_in(row)});
    const double from = std::max(since, row.real(kAfterTally + 4));
    const double to = row.real(kAfterTally + 5);
    const double gaps = to - from - use.tally.all_seconds();
    use.gap_seconds = gaps < 1 ? 0 : gaps;
    account.from = std::min(account.from.value_or(from), from);
    account.to = std::max(account.to.value_or(to), to);
  }
}

std::vector<usage::HolderUse> holders_by(sqlite::Database& database, double since,
                                         const char* command) {
  sqlite::Statement row = database.prepare(fmt::format(
      "SELECT {0}, user, {1}, min(memory_bytes) FROM {2} JOIN jobs ON jobs.id = job "
      "GROUP BY user, {1} ORDER BY total(working + starved + held_idle + hung + unknown) DESC",
      tally_sql(), command, rows_since(since)));
  std::vector<usage::HolderUse> holders;
  while (row.step()) {
    holders.push_back({std::string{row.text(kAfterTally)}, std::string{row.text(kAfterTally + 1)},
                       tally_in(row), real_or_null(row, kAfterTally + 2)});
  }
  return holders;
}

template <typename Read>
auto read_at_once(const std::filesystem::path& file, const Read& read) {
  sqlite::Database database = open_history(file, false);
  try {
    database.execute("BEGIN");
    return read(database);
  } catch (const sqlite::Failure& failure) {
    throw Error{fmt::format("cannot read the history {}: {}", file.string(), failure.what()),
                "If it is damaged, sqlite3's .recover may save the rest."};
  }
}

}  // namespace

usage::Account read_history(const std::filesystem::path& file, double since) {
  return read_at_once(file, [&](sqlite::Database& database) {
    usage::Account account{.source = "history"};
    add_gpus(database, since, account);
    account.users = holders_by(database, since, "''");
    account.jobs = holders_by(database, since, "command");
    return account;
  });
}

std::vector<GpuSeries> read_series(const std::filesystem::path& file, double since) {
  std::int64_t span = finest_span(since);
  const double wanted = (unix_seconds() - since) / kPointsOfSeries;
  for (const RollUp& roll_up : kRollUps) {
    if (static_cast<double>(roll_up.span) <= wanted) span = std::max(span, roll_up.span);
  }
  const auto step =
      span * std::max<std::int64_t>(1, std::llround(wanted / static_cast<double>(span)));
  return read_at_once(file, [&](sqlite::Database& database) {
    sqlite::Statement row = database.prepare(fmt::format(
        "SELECT {0}, {1}, at / {2} * {2} AS began FROM tallies JOIN gpus ON gpus.id = gpu "
        "WHERE span = {3} AND at >= {4} AND job = 0 GROUP BY gpu, began ORDER BY position, gpu, "
        "began",
        tally_sql(), kGpuColumns, step, span, static_cast<std::int64_t>(since)));
    std::vector<GpuSeries> all;
    while (row.step()) {
      if (const usage::GpuName gpu = gpu_in(row); all.empty() || all.back().gpu.uuid != gpu.uuid)
        all.push_back({gpu, static_cast<double>(step)});
      all.back().points.push_back({row.real(kAfterTally + 4), tally_in(row)});
    }
    return all;
  });
}

}  // namespace stoker::monitor
