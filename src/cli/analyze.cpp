#include <unistd.h>

#include "cli/answer.h"
#include "cli/commands.h"

namespace stoker::cli {

int analyze_command(const AnalyzeFlags& flags) {
  print_answer(analyse(inputs_or_latest(flags.paths), {.views = default_views(flags.json)}),
               flags.json, STDOUT_FILENO);
  return 0;
}

}  // namespace stoker::cli
