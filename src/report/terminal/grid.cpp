#include "report/terminal/grid.h"

#include <algorithm>
#include <numeric>

#include "base/utf8.h"
#include "report/terminal/text_layout.h"

namespace stoker::report {

std::string grid(const Cells& cells, std::string_view sides, const Style& style) {
  constexpr std::string_view kIndent = "   ";
  constexpr std::size_t kGap = 2;
  constexpr std::size_t kNarrowestText = 8;

  std::vector<std::size_t> widths(sides.size());
  for (const std::vector<std::string>& row : cells) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      widths[i] = std::max(widths[i], std::min(width_of(printable(row[i])), style.width));
  }
  const std::size_t around = kIndent.size() + (kGap * (widths.size() - 1));
  while (std::reduce(widths.begin(), widths.end(), around) >= style.width) {
    const auto widest = std::ranges::max_element(widths, {}, [&](const std::size_t& width) {
      return sides[static_cast<std::size_t>(&width - widths.data())] == 'l' ? width : 0;
    });
    if (*widest <= kNarrowestText) break;
    --*widest;
  }

  std::string text;
  for (const std::vector<std::string>& row : cells) {
    std::string line{kIndent};
    for (std::size_t i = 0; i < widths.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string cell = shortened(printable(row[i]), widths[i]);
      const std::string padding(widths[i] - width_of(cell), ' ');
      line.append(sides[i] == 'l' ? cell : padding)
          .append(sides[i] == 'l' ? padding : cell)
          .append(kGap, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text.append(&row == cells.data() ? style.dim(line) : line).append("\n");
  }
  return text;
}

}  // namespace stoker::report
