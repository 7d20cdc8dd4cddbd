#include <unistd.h>

#include <algorithm>

#include "base/near_miss.h"
#include "base/text.h"
#include "cli/answer.h"
#include "report/json.h"
#include "report/terminal/manual_text.h"

namespace stoker::cli {
namespace {

struct ExplainFlags {
  std::string id;
  bool json = false;
};

int explain_command(const ExplainFlags& flags) {
  std::vector<report::ManualEntry> entries = report::manual();
  const auto spelled = [](std::string_view id) {
    std::string plain = ascii_lower(id);
    std::erase_if(plain, [](char c) { return contains("-_ ", {&c, 1}); });
    return plain;
  };
  if (!flags.id.empty())
    std::erase_if(entries, [&](const report::ManualEntry& entry) {
      return spelled(entry.id) != spelled(flags.id);
    });
  if (entries.empty()) {
    entries = report::manual();
    std::vector<std::string_view> ids(entries.size());
    std::ranges::transform(entries, ids.begin(), &report::ManualEntry::id);
    const auto meant = nearest(flags.id, ids);
    throw Error{"there is no finding " + flags.id,
                (meant ? "Did you mean " + std::string{*meant} + "? " : "") +
                    "List them with: stoker explain"};
  }
  const report::Style style = report::Style::of(STDOUT_FILENO);
  if (flags.json) {
    print(STDOUT_FILENO, report::manual_json(entries));
  } else {
    print(STDOUT_FILENO, flags.id.empty() ? report::manual_index(entries, style)
                                          : report::manual_page(entries.front(), style));
  }
  return 0;
}

}  // namespace

Action add_explain(CLI::App& command) {
  const auto flags = std::make_shared<ExplainFlags>();
  command.add_option("id", flags->id, "The finding (default: list them all)")->type_name("ID");
  add_json(command, flags->json);
  return [flags](const Words& /*job*/) { return explain_command(*flags); };
}

}  // namespace stoker::cli
