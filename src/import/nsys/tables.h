#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sqlite/database.h"

namespace stoker::import {

/// The tables of an Nsight Systems export, whichever of them and of their columns its version has.
class NsysTables {
 public:
  using TakeRow = std::function<void(const sqlite::Statement&)>;

  /// Throws `sqlite::Failure` if not even the list of tables can be read.
  explicit NsysTables(sqlite::Database& database);

  [[nodiscard]] bool has(const std::string& table) const { return tables_.contains(table); }

  /// Gives each row's `columns`, with null for one that is missing; no row if the table is. A table
  /// that is damaged gives the rows before the damage, and is listed in `damaged`.
  void scan(const std::string& table, std::initializer_list<std::string_view> columns,
            const TakeRow& take);

  /// An entry of the file's table of strings; empty if there is none.
  [[nodiscard]] std::string_view string(std::optional<std::int64_t> id) const;

  /// The labels of an `ENUM_` table. Exports from before such tables numbered them as in
  /// `fallback`.
  std::map<std::int64_t, std::string> labels(const std::string& table, std::string_view column,
                                             std::map<std::int64_t, std::string> fallback);

  [[nodiscard]] const std::vector<std::string>& damaged() const { return damaged_; }

 private:
  sqlite::Database* database_;
  std::set<std::string> tables_;
  std::unordered_map<std::int64_t, std::string> strings_;
  std::vector<std::string> damaged_;
};

}  // namespace stoker::import
