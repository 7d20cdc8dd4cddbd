#include "report/terminal/table.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/views/view.h"
#include "base/text.h"
#include "report/spelling.h"
#include "report/terminal/text_layout.h"

namespace stoker::report {
namespace {

constexpr std::size_t kShortestName = 28;
constexpr std::size_t kSpace = 2;

struct Column {
  std::vector<std::string> cells;  // The heading first.
  bool is_text = false;
  std::size_t width = 0;
};

std::string heading_of(std::string_view key) {
  for (const std::string_view unit : {"_us", "_percent"}) {
    if (key.ends_with(unit)) key.remove_suffix(unit.size());
  }
  std::string heading = key.ends_with("_per_second")
                            ? std::string{before(key, "_per_second")} + "/s"
                            : std::string{key};
  std::ranges::replace(heading, '_', ' ');
  return heading;
}

std::string spell_by_unit(double number, std::string_view key) {
  if (key.ends_with("_percent")) return fmt::format("{:.1f}%", number);
  if (key.ends_with("flop_per_second")) return spell_amount(number, "FLOP/s");
  if (key.ends_with("bytes_per_second")) return spell_amount(number, "B/s");
  return key.ends_with("bytes") ? spell_amount(number, "B") : spell_number(number);
}

struct CellSpeller {
  std::string_view key;

  std::string operator()(std::monostate /*unknown*/) const { return "unknown"; }
  std::string operator()(bool flag) const { return flag ? "yes" : "no"; }
  std::string operator()(std::int64_t count) const {
    return key.ends_with("bytes") ? spell_by_unit(static_cast<double>(count), key)
                                  : spell_count(count);
  }
  std::string operator()(double number) const { return spell_by_unit(number, key); }
  std::string operator()(Duration duration) const { return spell_duration(duration); }
  std::string operator()(const std::string& text) const {
    return printable(text.starts_with("void ") ? after(text, " ") : text);
  }
};

/// Nothing if no row shown knows this column.
std::optional<Column> column_of(const analysis::Table& table, std::size_t index, std::size_t rows) {
  Column column{.cells = {heading_of(table.columns[index])}};
  bool any_known = index == 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const analysis::Cell& cell = table.rows[row][index];
    any_known = any_known || cell != analysis::Cell{};
    column.is_text = column.is_text || std::holds_alternative<std::string>(cell.value);
    column.cells.push_back(std::visit(CellSpeller{table.columns[index]}, cell.value));
  }
  for (const std::string& cell : column.cells)
    column.width = std::max(column.width, width_of(cell));
  return any_known ? std::optional{std::move(column)} : std::nullopt;
}

/// Returns how many columns it left out.
std::size_t fit(std::vector<Column>& columns, std::size_t width) {
  const auto needed = [&](std::size_t longest) {
    std::size_t sum = 0;
    for (const Column& column : columns) sum += std::min(column.width, longest) + kSpace;
    return sum - kSpace;
  };
  const std::size_t all = columns.size();
  while (columns.size() > 2 && needed(kShortestName) >= width) columns.pop_back();
  std::size_t longest = kShortestName;
  while (longest < width && needed(longest + 1) < width) ++longest;
  for (Column& column : columns) column.width = std::min(column.width, longest);
  return all - columns.size();
}

}  // namespace

std::string table_text(const analysis::Table& table, std::size_t most_rows, const Style& style) {
  const auto views = analysis::all_views();
  const auto entry = std::ranges::find(views, table.name, &analysis::ViewEntry::name);
  std::string text = style.bold(table.name) +
                     (entry == views.end() ? "" : style.dim(fmt::format(": {}", entry->summary))) +
                     "\n";
  if (table.rows.empty()) return text + "This input shows none.\n";

  const std::size_t rows = std::min(most_rows, table.rows.size());
  std::vector<Column> columns;
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    if (std::optional<Column> column = column_of(table, index, rows))
      columns.push_back(std::move(*column));
  }
  const std::size_t left_out = fit(columns, style.width);
  for (std::size_t row = 0; row <= rows; ++row) {
    std::string line;
    for (const Column& column : columns) {
      const std::string cell = shortened(column.cells[row], column.width);
      const std::string padding(column.width - width_of(cell), ' ');
      line.append(column.is_text ? cell : padding)
          .append(column.is_text ? padding : cell)
          .append(kSpace, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += (row == 0 ? style.dim(line) : line) + "\n";
  }

  std::string more;
  if (rows < table.rows.size())
    more = counted(table.rows.size() - rows, "more row") + " with --top";
  if (left_out > 0)
    more += (more.empty() ? "" : "; ") + counted(left_out, "more column") + " with --json";
  return more.empty() ? text : text + style.dim(more) + "\n";
}

}  // namespace stoker::report
