#include "usage/smi/layout.h"

#include <array>

#include "base/text.h"
#include "usage/smi/values.h"

namespace stoker::usage::smi {
namespace {

struct Heading {
  std::string_view letters;
  Field field;
};

// Of --query-gpu, and then of dmon. Where a log has two for one field, the earlier here is taken.
constexpr std::array kHeadings{
    Heading{"timestamp", Field::kTime},
    Heading{"index", Field::kIndex},
    Heading{"uuid", Field::kUuid},
    Heading{"gpuuuid", Field::kUuid},
    Heading{"pcibusid", Field::kBus},
    Heading{"gpubusid", Field::kBus},
    Heading{"serial", Field::kBus},
    Heading{"hostname", Field::kHost},
    Heading{"host", Field::kHost},
    Heading{"name", Field::kName},
    Heading{"gpuname", Field::kName},
    Heading{"count", Field::kCount},
    Heading{"utilizationgpu", Field::kUtilization},
    Heading{"utilizationmemory", Field::kTraffic},
    Heading{"memoryused", Field::kMemoryUsed},
    Heading{"memoryfree", Field::kMemoryFree},
    Heading{"memorytotal", Field::kMemoryTotal},
    Heading{"powerdraw", Field::kPower},
    Heading{"powerdrawaverage", Field::kPower},
    Heading{"powerdrawinstant", Field::kPower},
    Heading{"enforcedpowerlimit", Field::kPowerLimit},
    Heading{"powerlimit", Field::kPowerLimit},
    Heading{"date", Field::kDate},
    Heading{"time", Field::kTime},
    Heading{"gpu", Field::kIndex},
    Heading{"sm", Field::kUtilization},
    Heading{"mem", Field::kTraffic},
    Heading{"fb", Field::kMemoryUsed},
    Heading{"pwr", Field::kPower},
};

std::size_t known_fields(const Layout& layout) {
  return static_cast<std::size_t>(
      std::ranges::count_if(kEvery<Field>, [&](Field field) { return layout.has(field); }));
}

Layout layout_with(std::string_view line, char separator) {
  Row cells;
  split_row(line, separator, cells);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  Layout layout{.separator = separator, .columns = cells.size()};
  std::vector<std::string> names;
  names.reserve(cells.size());
  for (const std::string_view cell : cells) {
    const std::string_view name = before(before(cell, "["), "(");
    const bool is_several = contains_any(cell, {",", ";", "\t", "|"});
    names.push_back(is_several ? "" : letters_of(name));
  }
  for (const auto& [letters, field] : kHeadings) {
    const auto place = static_cast<std::size_t>(std::ranges::find(names, letters) - names.begin());
    if (place == names.size() || layout.has(field)) continue;
    layout.places[field] = place;
    if (field == Field::kMemoryUsed) layout.memory_unit = after(cells[place], "[");
  }
  return layout;
}

}  // namespace

void split_row(std::string_view line, char separator, Row& cells) {
  cells.clear();
  line = separator == '\t' ? line : trimmed(line);
  for (std::size_t begin = 0; begin <= line.size();) {
    while (begin < line.size() && line[begin] == ' ') ++begin;
    const bool quoted = line.substr(begin).starts_with('"');
    const std::size_t close = quoted ? std::min(line.find('"', begin + 1), line.size()) : begin;
    const std::size_t end = std::min(line.find(separator, close), line.size());
    cells.push_back(trimmed(quoted ? line.substr(begin + 1, close - begin - 1)
                                   : line.substr(begin, end - begin)));
    begin = end + 1;
  }
}

std::optional<Layout> Layout::of_header(std::string_view line) {
  const bool is_dmon = trimmed(line).starts_with('#');
  if (is_dmon) line = after(line, "#");
  Layout best;
  for (const char mark : std::string_view{is_dmon ? ",;\t| " : ",;\t|"}) {
    if (Layout layout = layout_with(line, mark); known_fields(layout) > known_fields(best))
      best = std::move(layout);
  }
  // A title may have a word such as "GPU" or "date" too.
  const bool measures = best.has(Field::kUtilization) || best.has(Field::kMemoryUsed) ||
                        best.has(Field::kMemoryFree) || best.has(Field::kPower);
  if (!measures) return std::nullopt;
  return best;
}

}  // namespace stoker::usage::smi
