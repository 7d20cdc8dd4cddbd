#include "sqlite/database.h"

#include <sqlite3.h>

namespace stoker::sqlite {
namespace {

std::string uri_of(const std::filesystem::path& file) {
  std::string uri = "file://";
  for (const char c : std::filesystem::absolute(file).string()) {
    if (c == '%') {
      uri += "%25";
    } else if (c == '?' || c == '#') {
      uri += c == '?' ? "%3F" : "%23";
    } else {
      uri += c;
    }
  }
  return uri;
}

}  // namespace

Statement::Statement(sqlite3_stmt* statement) : statement_(statement, sqlite3_finalize) {}

bool Statement::step() {
  const int status = sqlite3_step(statement_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE)
    throw Failure{sqlite3_errmsg(sqlite3_db_handle(statement_.get()))};
  if (status == SQLITE_DONE) sqlite3_reset(statement_.get());
  return status == SQLITE_ROW;
}

std::optional<std::int64_t> Statement::integer(int column) const {
  if (sqlite3_column_type(statement_.get(), column) == SQLITE_NULL) return std::nullopt;
  return sqlite3_column_int64(statement_.get(), column);
}

double Statement::real(int column) const { return sqlite3_column_double(statement_.get(), column); }

std::string_view Statement::text(int column) const {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

void Statement::bind_null(int parameter) { sqlite3_bind_null(statement_.get(), parameter + 1); }
void Statement::bind(int parameter, std::int64_t value) {
  sqlite3_bind_int64(statement_.get(), parameter + 1, value);
}
void Statement::bind(int parameter, double value) {
  sqlite3_bind_double(statement_.get(), parameter + 1, value);
}

void Statement::bind(int parameter, std::string_view value) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant.
  const sqlite3_destructor_type copy = SQLITE_TRANSIENT;
  sqlite3_bind_text64(statement_.get(), parameter + 1, value.empty() ? "" : value.data(),
                      value.size(), copy, SQLITE_UTF8);
}

Database::Database(const std::string& name, int flags) : connection_(nullptr, sqlite3_close_v2) {
  sqlite3* connection = nullptr;
  const int status = sqlite3_open_v2(name.c_str(), &connection,
                                     flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  if (status != SQLITE_OK) throw Failure{sqlite3_errstr(status)};
}

Database Database::to_read(const std::filesystem::path& file) {
  Database database{uri_of(file) + "?nolock=1", SQLITE_OPEN_READONLY};
  sqlite3_db_config(database.connection_.get(), SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  sqlite3_db_config(database.connection_.get(), SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  // With this on, SQLite does not refuse a file that is shorter than its header says.
  sqlite3_db_config(database.connection_.get(), SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, nullptr);
  return database;
}

Database Database::to_write(const std::filesystem::path& file) {
  return {uri_of(file), SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE};
}

Database Database::to_share(const std::filesystem::path& file, bool create) {
  constexpr int kPatienceMilliseconds = 3000;
  Database database{uri_of(file), SQLITE_OPEN_READWRITE | (create ? SQLITE_OPEN_CREATE : 0)};
  sqlite3_busy_timeout(database.connection_.get(), kPatienceMilliseconds);
  sqlite3_db_config(database.connection_.get(), SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  return database;
}

void Database::roll_back() noexcept {
  sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

Statement Database::prepare(const std::string& sql) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) {
    throw Failure{sqlite3_errmsg(connection_.get())};
  }
  return Statement{statement};
}

void Database::execute(const std::string& sql) {
  if (sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    throw Failure{sqlite3_errmsg(connection_.get())};
  }
}

}  // namespace stoker::sqlite
