#include "import/nsys/tables.h"

#include <fmt/format.h>

namespace stoker::import {

NsysTables::NsysTables(sqlite::Database& database) : database_(&database) {
  // Only stored tables: a virtual one can compute rows without end.
  sqlite::Statement list =
      database.prepare("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0");
  while (list.step()) tables_.emplace(list.text(0));
  scan("StringIds", {"id", "value"},
       [&](const sqlite::Statement& row) { strings_[row.integer(0).value_or(0)] = row.text(1); });
}

void NsysTables::scan(const std::string& table, std::initializer_list<std::string_view> columns,
                      const TakeRow& take) {
  if (!has(table)) return;
  try {
    std::set<std::string, std::less<>> present;
    sqlite::Statement info = database_->prepare(fmt::format("PRAGMA table_info({})", table));
    while (info.step()) present.emplace(info.text(1));
    std::string list;
    for (const std::string_view column : columns) {
      list += list.empty() ? "" : ", ";
      list += present.contains(column) ? fmt::format("[{}]", column) : "NULL";
    }
    sqlite::Statement rows = database_->prepare(fmt::format("SELECT {} FROM {}", list, table));
    while (rows.step()) take(rows);
  } catch (const sqlite::Failure&) {
    damaged_.push_back(table);
  }
}

std::string_view NsysTables::string(std::optional<std::int64_t> id) const {
  const auto entry = id ? strings_.find(*id) : strings_.end();
  return entry == strings_.end() ? std::string_view{} : entry->second;
}

std::map<std::int64_t, std::string> NsysTables::labels(
    const std::string& table, std::string_view column,
    std::map<std::int64_t, std::string> fallback) {
  std::map<std::int64_t, std::string> own;
  scan(table, {"id", column},
       [&](const sqlite::Statement& row) { own[row.integer(0).value_or(-1)] = row.text(1); });
  return own.empty() ? std::move(fallback) : std::move(own);
}

}  // namespace stoker::import
