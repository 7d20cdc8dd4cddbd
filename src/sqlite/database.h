#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace stoker::sqlite {

/// SQLite's own message.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Columns count from zero, and so do parameters.
class Statement {
 public:
  /// False when there are no more rows; the statement can then be run again.
  bool step();

  [[nodiscard]] std::optional<std::int64_t> integer(int column) const;
  [[nodiscard]] double real(int column) const;
  /// Lasts until the next step. Empty for null.
  [[nodiscard]] std::string_view text(int column) const;

  void bind_null(int parameter);
  void bind(int parameter, std::int64_t value);
  void bind(int parameter, double value);
  void bind(int parameter, std::string_view value);
  void bind(int parameter, const std::string& value) { bind(parameter, std::string_view{value}); }
  void bind(int parameter, const std::optional<double>& value) {
    value ? bind(parameter, *value) : bind_null(parameter);
  }

  /// For a statement that gives no rows.
  void run(const auto&... values) {
    int parameter = 0;
    (bind(parameter++, values), ...);
    step();
  }

 private:
  friend class Database;
  explicit Statement(sqlite3_stmt* statement);

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

/// Everything here throws `Failure`.
class Database {
 public:
  /// For a file from anywhere: nothing is written or locked, and one that was cut short opens.
  static Database to_read(const std::filesystem::path& file);
  static Database to_write(const std::filesystem::path& file);
  /// For a file that others use at the same time: it waits for their locks. One that may not be
  /// written is opened to read.
  static Database to_share(const std::filesystem::path& file, bool create);

  /// Ends the transaction, if one is still open.
  void roll_back() noexcept;

  Statement prepare(const std::string& sql);
  void execute(const std::string& sql);

 private:
  Database(const std::string& name, int flags);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace stoker::sqlite
