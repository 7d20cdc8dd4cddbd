#include "report/terminal/ledger_bar.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "report/spelling.h"
#include "report/terminal/text_layout.h"

namespace stoker::report {
namespace {

using analysis::IdleCause;

// What rounds to less than 1% is left out of a legend.
constexpr double kLeastShown = 0.005;

// Blues and greens are the model's work, and warm colours are waits. Near Okabe and Ito's palette,
// which colour-blind readers can tell apart.
constexpr EnumMap<PhaseKind, std::string_view> kPhaseColours{{"38;5;214", "38;5;75", "38;5;25",
                                                              "38;5;36", "38;5;175", "38;5;166",
                                                              "38;5;227", "38;5;97", "38;5;244"}};

// Without colour, entries are told apart by these, the largest first.
constexpr std::array<std::string_view, 9> kUnicodeMarks{"█", "░", "▓", "▒", "=",
                                                        "+", "-", ":", "."};
constexpr std::array<std::string_view, 9> kAsciiMarks{"#", "=", "+", "-", ":", "*", "~", "o", "."};

struct Entry {
  std::string_view name;
  double fraction;
  std::string_view colour;
};

void keep_largest_first(std::vector<Entry>& entries) {
  std::erase_if(entries, [](const Entry& entry) { return entry.fraction < kLeastShown; });
  std::ranges::stable_sort(entries, std::greater{}, &Entry::fraction);
}

std::string bar(std::string_view lead, std::vector<Entry> entries, const Style& style) {
  keep_largest_first(entries);
  double shown = 0;
  for (const Entry& entry : entries) shown += entry.fraction;
  const auto cells = static_cast<double>(style.width - width_of(lead) - 1);

  std::string line{lead};
  std::vector<std::string> legend;
  double reached = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const std::string_view mark =
        (style.unicode ? kUnicodeMarks : kAsciiMarks).at(style.colour && style.unicode ? 0 : i);
    const auto from = std::lround(reached * cells);
    reached += entries[i].fraction / shown;
    std::string run;
    for (auto cell = from; cell < std::lround(reached * cells); ++cell) run += mark;
    line += style.paint(run, entries[i].colour);
    legend.push_back(fmt::format("{} {} {}", style.paint(mark, entries[i].colour), entries[i].name,
                                 spell_share(entries[i].fraction)));
  }
  return line + "\n" + fill(std::string(width_of(lead), ' '), legend, "  ", style.width);
}

}  // namespace

std::string ledger_bar(std::string_view lead, const analysis::HostLedger& ledger,
                       const Style& style) {
  std::vector<Entry> entries;
  entries.reserve(kEvery<PhaseKind>.size());
  for (const PhaseKind kind : kEvery<PhaseKind>) {
    entries.push_back({kPhaseNames[kind],
                       share(ledger.time[kind].value_or(Duration{}), ledger.span),
                       kPhaseColours[kind]});
  }
  return bar(lead, std::move(entries), style);
}

std::string ledger_bar(std::string_view lead, const analysis::GpuLedger& ledger,
                       const Style& style) {
  return bar(
      lead,
      {{"compute", share(ledger.compute, ledger.span), kPhaseColours[PhaseKind::kOptimizer]},
       {"communication", share(ledger.communication, ledger.span),
        kPhaseColours[PhaseKind::kCommunication]},
       {"copies", share(ledger.memory, ledger.span), kPhaseColours[PhaseKind::kGc]},
       {"idle", share(ledger.idle(), ledger.span), kPhaseColours[PhaseKind::kCheckpoint]},
       {"unobserved", share(ledger.unobserved, ledger.span), kPhaseColours[PhaseKind::kOther]}},
      style);
}

std::string idle_causes_line(std::string_view lead, const analysis::GpuLedger& ledger,
                             const Style& style) {
  constexpr EnumMap<IdleCause, std::string_view> kWords{
      {"data", "launching", "synchronising", "allocating", "checkpoints", "gc", "other host code",
       "other streams", "unknown"}};
  std::vector<Entry> entries;
  entries.reserve(kEvery<IdleCause>.size());
  for (const IdleCause cause : kEvery<IdleCause>) {
    entries.push_back({kWords[cause], share(ledger.idle_by_cause[cause], ledger.span), {}});
  }
  keep_largest_first(entries);
  std::vector<std::string> parts;
  parts.reserve(entries.size());
  for (const Entry& entry : entries) {
    parts.push_back(fmt::format("{} {}{}", entry.name, spell_share(entry.fraction),
                                &entry == &entries.back() ? "" : ","));
  }
  return parts.empty() ? "" : fill(lead, parts, " ", style.width);
}

}  // namespace stoker::report
