#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iterator>
#include <map>

#include "base/text.h"
#include "base/utf8.h"
#include "export/output_file.h"
#include "export/tables.h"

namespace stoker::exports {
namespace {

struct FieldWriter {
  std::string* line;

  void operator()(std::monostate /*unknown*/) const {}
  void operator()(Duration duration) const { (*this)(microseconds_of(duration)); }
  void operator()(auto number) const { fmt::format_to(std::back_inserter(*line), "{}", number); }

  /// A spreadsheet runs text that begins like a formula, quoted or not, unless an apostrophe leads.
  void operator()(const std::string& raw) const {
    const std::string text = printable(raw);
    const std::size_t first = text.find_first_not_of(' ');
    *line += first != std::string::npos && contains("=+-@", text.substr(first, 1)) ? "\"'" : "\"";
    for (const char c : text) line->append(c == '"' ? 2 : 1, c);
    *line += '"';
  }
};

class CsvExporter final : public TableExporter {
 public:
  CsvExporter(std::filesystem::path folder, std::string only)
      : folder_(std::move(folder)), only_(std::move(only)) {}

 protected:
  bool select(const std::string& table, const std::vector<std::string>& columns) override {
    if (!only_.empty() && table != only_) return false;
    const auto [entry, added] = files_.try_emplace(table, folder_ / (table + ".csv"));
    file_ = &entry->second;
    if (added) file_->write(fmt::format("{}\n", fmt::join(columns, ",")));
    return true;
  }

  void write(const analysis::Row& row) override {
    line_.clear();
    for (const analysis::Cell& cell : row) {
      std::visit(FieldWriter{&line_}, cell.value);
      line_ += ',';
    }
    line_.back() = '\n';
    file_->write(line_);
  }

  void close() override {
    for (auto& entry : files_) entry.second.close();
  }

 private:
  std::filesystem::path folder_;
  std::string only_;
  std::map<std::string, OutputFile> files_;
  OutputFile* file_ = nullptr;
  std::string line_;
};

}  // namespace

std::unique_ptr<Exporter> csv_exporter(const std::filesystem::path& folder,
                                       const std::string& table) {
  return std::make_unique<CsvExporter>(folder, table);
}

}  // namespace stoker::exports
