#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "report/terminal/table.h"

namespace stoker::cli {
namespace {

struct AnalyzeFlags {
  InputFlags input;
  std::vector<std::string> views;
  std::optional<std::size_t> top;
  std::vector<std::string> questions;
  std::optional<std::string> price;
  bool all = false;
  bool json = false;
};

constexpr std::size_t kRowsOnScreen = 20;

std::vector<std::string> views_named(const std::vector<std::string>& typed) {
  std::vector<std::string> known;
  for (const analysis::ViewEntry& view : analysis::all_views()) known.emplace_back(view.name);
  std::vector<std::string> names;
  for (const std::string& word : typed) {
    std::string name = ascii_lower(word);
    std::ranges::replace(name, '-', '_');
    if (name == "all") return known;
    if (std::ranges::count(known, name) == 0) {
      throw Error{"there is no view " + word,
                  fmt::format("The views are: {}.", fmt::join(known, ", "))};
    }
    names.push_back(name);
  }
  return names;
}

diagnose::Wishes wishes_of(const AnalyzeFlags& flags) {
  diagnose::Wishes wishes{.all = flags.all};
  if (flags.price) wishes.price = diagnose::parse_price(*flags.price);
  for (const std::string& text : flags.questions) {
    for (const changes::Change& change :
         wishes.questions.emplace_back(changes::parse_question(text)).changes) {
      if (change.knob != changes::Knob::kGpu || devices::peaks_of(change.text, std::nullopt))
        continue;
      throw Error{"--what-if: the peak rates of " + change.text + " are not known",
                  fmt::format("Those of these are: {}.", fmt::join(devices::known_gpus(), ", "))};
    }
  }
  return wishes;
}

int analyze_command(const AnalyzeFlags& flags) {
  const analysis::Request request = request_for(
      flags.input, flags.views.empty() ? default_views(flags.json) : views_named(flags.views));
  const diagnose::Wishes wishes = wishes_of(flags);
  if (flags.json || flags.views.empty()) {
    replay::ReplayedRun run = replay::read_run(inputs_or_latest(flags.input.paths), request);
    for (analysis::Table& table : run.views)
      table.rows.resize(std::min(table.rows.size(), flags.top.value_or(table.rows.size())));
    print_answer(run, wishes, flags.json, STDOUT_FILENO);
    return 0;
  }
  if (!wishes.questions.empty() || wishes.price)
    throw Error{"--view shows tables only, and no answer to --what-if or --price",
                "Ask apart, or add --json."};
  const analysis::AnalysedRun run = analyse(inputs_or_latest(flags.input.paths), request);
  print_warnings(run.source.warnings);
  for (const analysis::Table& table : run.views) {
    if (&table != run.views.data()) print(STDOUT_FILENO, "\n");
    print(STDOUT_FILENO, report::table_text(table, flags.top.value_or(kRowsOnScreen),
                                            report::Style::of(STDOUT_FILENO)));
  }
  return 0;
}

}  // namespace

Action add_analyze(CLI::App& command) {
  const auto flags = std::make_shared<AnalyzeFlags>();
  command.alias("analyse");
  std::string footer = "Views:\n";
  for (const analysis::ViewEntry& view : analysis::all_views())
    footer += fmt::format("  {:<14}{}\n", view.name, view.summary);
  command.footer(footer);
  add_input(command, flags->input);
  command
      .add_option("--view", flags->views, "Show these tables instead of the explanation, or all")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("NAME");
  command
      .add_option("--top", flags->top,
                  "At most this many rows of each table (default: 20, and all in JSON)")
      ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""))
      ->type_name("N");
  command.add_flag("--all", flags->all, "Show every finding in full, also those worth under 2%");
  command
      .add_option(
          "--what-if", flags->questions,
          fmt::format("Predict a change: {}. Commas join changes, and the flag may be repeated",
                      changes::kQuestionExamples))
      ->allow_extra_args(false)
      ->type_name("CHANGE");
  add_price(command, flags->price);
  add_json(command, flags->json);
  return [flags](const Words& /*job*/) { return analyze_command(*flags); };
}

}  // namespace stoker::cli
