#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "report/sweeps.h"

namespace stoker::cli {

Action add_score(CLI::App& command) {
  struct Flags {
    Words paths;
    GoalFlags goal;
    bool json = false;
  };
  const auto flags = std::make_shared<Flags>();
  command
      .add_option("path", flags->paths,
                  "MLPerf logs, recordings, or folders of either (default: the latest recording)")
      ->type_name("LOG");
  add_goal(command, flags->goal);
  add_json(command, flags->json);
  return [flags](const Words& /*job*/) {
    const tune::Score score =
        tune::score(tune::read_runs(inputs_or_latest(flags->paths), goal_of(flags->goal)));
    flags->json ? print_json(report::score_json(score))
                : print(STDOUT_FILENO, report::score_text(score, report::Style::of(STDOUT_FILENO)));
    return 0;
  };
}

}  // namespace stoker::cli
