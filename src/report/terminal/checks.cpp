#include "report/terminal/checks.h"

#include <fmt/format.h>

#include "report/terminal/text_layout.h"

namespace stoker::report {

std::string checks_text(std::span<const doctor::Check> checks, Style style) {
  constexpr EnumMap<doctor::Status, std::string_view> kColours{{"38;5;36", "38;5;244", "38;5;166"}};
  style.width = std::min<std::size_t>(style.width, 100);
  std::string text;
  for (const doctor::Check& check : checks) {
    const std::string lead = style.paint(fmt::format("{:<9}", doctor::kStatusNames[check.status]),
                                         kColours[check.status]) +
                             fmt::format("{:<9}", check.id);
    text += paragraph(lead, check.detail, style.width);
    if (!check.remedy.empty())
      text += paragraph(std::string(width_of(lead), ' '), check.remedy, style.width);
  }
  return text;
}

}  // namespace stoker::report
