#include "base/files.h"
#include "base/text.h"
#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "html/page.h"
#include "import/files/discover.h"
#include "report/comparison.h"
#include "tune/score.h"

namespace stoker::cli {
namespace {

using Paths = std::vector<std::filesystem::path>;

struct CompareFlags {
  InputFlags input;
  Words before;
  Words after;
  std::string output;
  GoalFlags goal;
  std::optional<std::string> gate;
  bool markdown = false;
  bool json = false;
};

Paths runs_in(const Words& paths) {
  Paths runs;
  for (const std::string& path : paths)
    std::ranges::copy(compare::runs_at(path), std::back_inserter(runs));
  return runs;
}

std::pair<Paths, Paths> sides_of(const CompareFlags& flags) {
  const Words& paths = flags.input.paths;
  if (paths.size() == 2) return {runs_in({paths[0]}), runs_in({paths[1]})};
  if (!flags.before.empty()) return {runs_in(flags.before), runs_in(flags.after)};
  const Paths recorded = import::recordings_in(kRunsFolder);
  if (paths.empty() && recorded.size() >= 2) return {{recorded.end()[-2]}, {recorded.back()}};
  throw Error{paths.empty() ? "no paths were given, and ./stoker-runs has fewer than two recordings"
                            : "a comparison has two sides, not " + std::to_string(paths.size()),
              "Name a run or a folder of runs for each, or use: --before A B C --after D E F"};
}

double percent_of(const std::string& text) {
  const std::string number{before(text, "%")};
  double percent = -1;
  if (!CLI::detail::lexical_cast(number, percent) || !(percent >= 0) || !after(text, "%").empty())
    throw Error{"--fail-if-slower " + text + " is not a percentage", "Write it like 5 or 2.5%."};
  return percent;
}

compare::Comparison compare_sides(const CompareFlags& flags) {
  const auto [before, after] = sides_of(flags);
  if (const auto goal = goal_of(flags.goal); goal || tune::has_mlperf_logs(before.front()))
    return tune::compare_scores(tune::read_runs(before, goal), tune::read_runs(after, goal));
  const analysis::Request request = request_for(flags.input, {});
  const auto measured = [&](const Paths& paths) {
    std::vector<compare::MeasuredRun> runs;
    runs.reserve(paths.size());
    for (const std::filesystem::path& path : paths) runs.push_back(compare::measure(path, request));
    return runs;
  };
  const std::vector<compare::MeasuredRun> old_runs = measured(before);
  return compare::compare_runs(old_runs, measured(after));
}

int run_comparison(const CompareFlags& flags) {
  const std::optional<double> gate =
      flags.gate ? std::optional{percent_of(*flags.gate)} : std::nullopt;
  if (!flags.output.empty()) check_replaceable(flags.output, {".html", ".htm", ".md"});
  const compare::Comparison comparison = compare_sides(flags);
  const report::Json json = report::comparison_json(comparison);
  print_warnings(comparison.warnings);
  if (flags.json) {
    print_json(json);
  } else {
    print(STDOUT_FILENO,
          flags.markdown ? report::comparison_markdown(comparison)
                         : report::comparison_text(comparison, report::Style::of(STDOUT_FILENO)));
  }
  if (!flags.output.empty()) {
    write_whole(flags.output,
                ascii_lower(flags.output).ends_with(".md")
                    ? report::comparison_markdown(comparison)
                    : html::render({.app = "compare", .title = json["summary"], .data = json}));
    tell("Wrote " + flags.output);
  }
  if (!gate) return 0;
  if (comparison.is_slower_by(*gate)) {
    tell(fmt::format("The gate fails: it is slower by more than {:g}%.", *gate));
    return kGateFailed;
  }
  if (1 / comparison.estimate.low > 1 + (*gate / 100))
    tell(fmt::format("The gate passes, but these runs cannot rule out a loss of over {:g}%.",
                     *gate));
  return 0;
}

}  // namespace

Action add_compare(CLI::App& command) {
  const auto flags = std::make_shared<CompareFlags>();
  CLI::Option* const paths =
      command
          .add_option("paths", flags->input.paths,
                      "Each a recording, a trace, a folder of ranks or a folder of recordings "
                      "(default: the last two under ./stoker-runs)")
          ->type_name("BEFORE AFTER");
  CLI::Option* const before =
      command.add_option("--before", flags->before, "Several runs before")->type_name("PATH");
  command.add_option("--after", flags->after, "Several runs after")
      ->type_name("PATH")
      ->needs(before);
  before->needs("--after")->excludes(paths);
  add_selection(command, flags->input);
  add_goal(command, flags->goal);
  command
      .add_option("--fail-if-slower", flags->gate,
                  "Exit with 1 if it is slower beyond doubt, and by more than this")
      ->type_name("PERCENT");
  command.add_option("-o,--output", flags->output, "Also write a page, or Markdown to a .md file")
      ->type_name("FILE.html");
  add_json(command, flags->json);
  command.add_flag("--markdown", flags->markdown, "Print Markdown, for a pull request")
      ->excludes("--json");
  return [flags](const Words& /*job*/) { return run_comparison(*flags); };
}

}  // namespace stoker::cli
