#include "report/comparison.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/utf8.h"
#include "report/spelling.h"
#include "report/terminal/grid.h"
#include "report/terminal/page.h"

namespace stoker::report {
namespace {

using compare::Comparison;
using compare::Move;
using compare::Verdict;

constexpr std::size_t kMovesShown = 6;
constexpr double kLeastShareMoved = 0.005;
constexpr std::size_t kLongestMarkdownName = 90;

struct MoveList {
  std::string_view key;
  std::string_view heading;
  std::vector<Move> Comparison::* moves;
};
constexpr std::array kMoveLists{MoveList{"phases", "phase", &Comparison::phases},
                                MoveList{"gpu", "GPU", &Comparison::gpu},
                                MoveList{"kernels", "kernel", &Comparison::kernels},
                                MoveList{"findings", "finding", &Comparison::findings}};

std::string headline_of(const Comparison& comparison) {
  const compare::Estimate& estimate = comparison.estimate;
  switch (estimate.verdict) {
    case Verdict::kFaster:
      return fmt::format("Faster: {}.", spell_estimate(estimate));
    case Verdict::kSlower:
      return fmt::format("Slower: {}, so it takes {:.0f}% longer.", spell_estimate(estimate),
                         100 * ((1 / estimate.speedup) - 1));
    case Verdict::kSame:
      return fmt::format("The same speed: {}.", spell_estimate(estimate));
    default:
      return fmt::format("Inconclusive: {}. It takes about {} runs a side to tell.",
                         spell_estimate(estimate), estimate.runs_needed.value_or(0));
  }
}

std::string method_of(const Comparison& comparison) {
  const bool repeated = comparison.before.runs.size() + comparison.after.runs.size() > 2;
  return fmt::format(
      "Old time over new time for a {}, with its 95% interval. Identical runs {} {:.1f}%.",
      comparison.unit, repeated ? "differ by about" : "are assumed to differ by",
      100 * comparison.estimate.noise);
}

std::string side_text(const compare::Side& side) {
  std::string text = counted(side.runs.size(), "run");
  if (side.samples_per_second)
    text += fmt::format(", {} samples/s", spell_number(*side.samples_per_second));
  if (side.step_seconds) return text + ", " + spell_seconds(*side.step_seconds) + " a step";
  for (const compare::Side::Run& run : side.runs) text += ", " + spell_seconds(run.seconds);
  return text;
}

/// Empty if nothing of the kind moved.
Cells move_cells(const Comparison& comparison, const MoveList& list) {
  Cells cells;
  const auto spell = [](std::optional<double> time) {
    return time ? spell_seconds(*time) : "none";
  };
  for (const Move& move : comparison.*list.moves) {
    if (cells.size() == kMovesShown ||
        std::abs(move.change()) < kLeastShareMoved * comparison.before.step_seconds.value_or(0))
      break;
    cells.push_back({move.name, spell(move.before), spell(move.after),
                     (move.change() > 0 ? "+" : "") + spell_seconds(move.change())});
  }
  if (!cells.empty())
    cells.insert(cells.begin(), {std::string{list.heading}, "before", "after", "change"});
  return cells;
}

std::string what_moved(const Comparison& comparison) {
  return comparison.unit == "sample" ? "What moved, for as many samples as an old step had"
                                     : "What moved, in a step";
}

/// As code, in which only a backtick and a table's bar mean anything.
std::string as_code(std::string_view text, std::size_t width) {
  std::string code = "`";
  for (const char c : shortened(printable(text), width))
    code += c == '`' ? "'" : c == '|' ? "\\|" : c == '\\' ? "/" : std::string{c};
  return code + "`";
}

}  // namespace

std::string spell_estimate(const compare::Estimate& estimate) {
  const int digits = estimate.low < 0.1 ? 3 : 2;
  return fmt::format("{1:.{0}f}x ({2:.{0}f} to {3:.{0}f})", digits, estimate.speedup, estimate.low,
                     estimate.high);
}

Json comparison_json(const Comparison& comparison) {
  const auto microseconds = [](std::optional<double> time) {
    return time ? Json(*time * 1e6) : Json{};
  };
  const auto side_json = [&](const compare::Side& side) {
    return Json{{"samples_per_second", json_of(side.samples_per_second)},
                {"step_us", microseconds(side.step_seconds)},
                {"runs", array_of(side.runs, [&](const compare::Side::Run& run) {
                   return Json{{"path", run.path}, {"time_us", microseconds(run.seconds)}};
                 })}};
  };
  const compare::Estimate& estimate = comparison.estimate;
  Json json{{"schema", kSchema},
            {"speedup", estimate.speedup},
            {"low", estimate.low},
            {"high", estimate.high},
            {"verdict", compare::kVerdictNames[estimate.verdict]},
            {"summary", headline_of(comparison)},
            {"method", method_of(comparison)},
            {"runs_needed", json_of(estimate.runs_needed)},
            {"noise_percent", 100 * estimate.noise},
            {"unit", comparison.unit},
            {"before", side_json(comparison.before)},
            {"after", side_json(comparison.after)},
            {"warnings", array_of(comparison.warnings, warning_json)}};
  for (const MoveList& list : kMoveLists) {
    json[std::string{list.key}] = array_of(comparison.*list.moves, [&](const Move& move) {
      return Json{{"name", move.name},
                  {"before_us", microseconds(move.before)},
                  {"after_us", microseconds(move.after)},
                  {"change_us", microseconds(move.change())}};
    });
  }
  return json;
}

std::string comparison_text(const Comparison& comparison, Style style) {
  Page page{style};
  page.heading(headline_of(comparison));
  page.add("\n");
  page.line("Before", side_text(comparison.before));
  page.line("After", side_text(comparison.after));
  page.line("Method", method_of(comparison));
  std::string moves;
  for (const MoveList& list : kMoveLists) {
    if (const Cells cells = move_cells(comparison, list); !cells.empty())
      moves += "\n" + grid(cells, "lrrr", page.style());
  }
  if (!moves.empty()) page.add("\n" + style.bold(what_moved(comparison)) + "\n" + moves);
  return page.take();
}

std::string comparison_markdown(const Comparison& comparison) {
  std::string text =
      fmt::format("### {}\n\n- Before: {}\n- After: {}\n\n{}\n", headline_of(comparison),
                  side_text(comparison.before), side_text(comparison.after), method_of(comparison));
  std::string moves;
  for (const MoveList& list : kMoveLists) {
    const Cells cells = move_cells(comparison, list);
    for (const std::vector<std::string>& row : cells) {
      const bool heads = &row == cells.data();
      moves += fmt::format("{}| {} | {} | {} | {} |\n{}", heads ? "\n" : "",
                           heads ? row[0] : as_code(row[0], kLongestMarkdownName), row[1], row[2],
                           row[3], heads ? "|---|--:|--:|--:|\n" : "");
    }
  }
  if (!moves.empty()) text += fmt::format("\n**{}**\n{}", what_moved(comparison), moves);
  for (const Warning& warning : comparison.warnings)
    text += fmt::format("\n> {}\n", as_code(warning.message, warning.message.size()));
  return text;
}

}  // namespace stoker::report
