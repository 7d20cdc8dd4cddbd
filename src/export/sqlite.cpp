#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "base/utf8.h"
#include "export/tables.h"
#include "sqlite/database.h"

namespace stoker::exports {
namespace {

// Stored as the file's `user_version`.
constexpr int kSchemaVersion = 1;

struct Binder {
  sqlite::Statement* insert;
  int parameter;

  void operator()(std::monostate /*unknown*/) const { insert->bind_null(parameter); }
  void operator()(bool flag) const { insert->bind(parameter, std::int64_t{flag}); }
  void operator()(std::int64_t count) const { insert->bind(parameter, count); }
  void operator()(double number) const { insert->bind(parameter, number); }
  void operator()(Duration duration) const { insert->bind(parameter, microseconds_of(duration)); }
  void operator()(const std::string& text) const { insert->bind(parameter, valid_utf8(text)); }
};

class SqliteExporter final : public TableExporter {
 public:
  explicit SqliteExporter(const std::filesystem::path& file)
      : database_(sqlite::Database::to_write(file)) {
    // A file that was not finished is thrown away, so it needs no journal.
    database_.execute(
        fmt::format("PRAGMA journal_mode = OFF; PRAGMA user_version = {}; BEGIN", kSchemaVersion));
  }

 protected:
  // Only our own names stand in the SQL. All that came from the input is bound.
  bool select(const std::string& table, const std::vector<std::string>& columns) override {
    if (!inserts_.contains(table)) {
      database_.execute(
          fmt::format(R"(CREATE TABLE "{}" ("{}"))", table, fmt::join(columns, R"(", ")")));
      inserts_.emplace(table, database_.prepare(fmt::format(
                                  R"(INSERT INTO "{}" VALUES ({}))", table,
                                  fmt::join(std::vector<char>(columns.size(), '?'), ", "))));
    }
    insert_ = &inserts_.at(table);
    return true;
  }

  void write(const analysis::Row& row) override {
    int parameter = 0;
    for (const analysis::Cell& cell : row) std::visit(Binder{insert_, parameter++}, cell.value);
    insert_->step();
  }

  void close() override { database_.execute("COMMIT"); }

 private:
  sqlite::Database database_;
  std::map<std::string, sqlite::Statement> inserts_;
  sqlite::Statement* insert_ = nullptr;
};

}  // namespace

std::unique_ptr<Exporter> sqlite_exporter(const std::filesystem::path& file) {
  return std::make_unique<SqliteExporter>(file);
}

}  // namespace stoker::exports
