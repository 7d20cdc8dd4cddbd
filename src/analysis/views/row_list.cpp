#include "analysis/views/row_list.h"

#include <map>

namespace stoker::analysis {
namespace {

using AddRows = void (*)(const AnalysedRank&, std::vector<Row>&);

class RowList final : public View {
 public:
  RowList(std::vector<std::string> columns, AddRows add_rows)
      : columns_(std::move(columns)), add_rows_(add_rows) {}

  void add(const AnalysedRank& analysed) override {
    add_rows_(analysed, rows_[{analysed.rank().rank, analysed.rank().file}]);
  }

  Table finish() override {
    Table table{.columns = std::move(columns_)};
    table.columns.insert(table.columns.begin(), "rank");
    for (auto& [rank, rows] : rows_) {
      for (Row& row : rows) {
        row.insert(row.begin(), rank.first);
        table.rows.push_back(std::move(row));
      }
    }
    return table;
  }

 private:
  std::vector<std::string> columns_;
  AddRows add_rows_;
  std::map<std::pair<int, std::string>, std::vector<Row>> rows_;
};

}  // namespace

std::unique_ptr<View> rows_by_rank(std::vector<std::string> columns, AddRows add_rows) {
  return std::make_unique<RowList>(std::move(columns), add_rows);
}

}  // namespace stoker::analysis
