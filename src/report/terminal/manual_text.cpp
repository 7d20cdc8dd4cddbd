#include "report/terminal/manual_text.h"

#include "base/text.h"
#include "report/terminal/page.h"

namespace stoker::report {

std::string manual_index(const std::vector<ManualEntry>& entries, Style style) {
  std::string text;
  for (const ManualEntry& entry : entries)
    text += paragraph(style.bold(fmt::format("{:<23}", entry.id)), entry.cause, style.width);
  return text;
}

std::string manual_page(const ManualEntry& entry, Style style) {
  Page page{style};
  page.heading(entry.id + ": " + entry.cause);
  std::string text = page.take();
  for (const auto& [label, lines] : entry.parts) {
    for (std::string_view rest = lines; !rest.empty(); rest = after(rest, "\n"))
      page.line(rest.size() == lines.size() ? label : "", before(rest, "\n"));
    text += "\n" + page.take();
  }
  return text;
}

}  // namespace stoker::report
