#include "report/manual.h"

#include "base/text.h"

namespace stoker::report {
namespace {

constexpr std::string_view kFindingsPage =
#include <findings_page.inc>
    ;

/// A section has a line of its cause, and then a list: "- **Found:** text", with items below it.
void add_line(std::string_view line, ManualEntry& entry) {
  if (line.starts_with("- **")) {
    entry.parts.emplace_back(before(after(line, "**"), ":"), "");
    line = after(line, ":** ");
  }
  line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
  std::string& text = entry.parts.empty() ? entry.cause : entry.parts.back().second;
  if (!text.empty() && !line.empty()) text += line.starts_with("- ") ? '\n' : ' ';
  std::ranges::remove_copy(line, std::back_inserter(text), '`');
}

}  // namespace

std::vector<ManualEntry> manual() {
  std::vector<ManualEntry> entries;
  for (const std::string_view line : lines_of(kFindingsPage)) {
    if (line.starts_with("## ")) {
      entries.push_back({.id = std::string{after(line, " ")}});
    } else if (!entries.empty()) {
      add_line(line, entries.back());
    }
  }
  return entries;
}

}  // namespace stoker::report
