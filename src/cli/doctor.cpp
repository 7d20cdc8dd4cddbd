#include <unistd.h>

#include <algorithm>

#include "cli/answer.h"
#include "cli/commands.h"
#include "report/json.h"
#include "report/terminal/checks.h"

namespace stoker::cli {

int doctor_command(const DoctorFlags& flags) {
  std::vector<doctor::Check> checks = doctor::check_recording(flags.python);
  std::ranges::copy(doctor::check_machine(), std::back_inserter(checks));
  print(STDOUT_FILENO, flags.json ? report::checks_json(checks)
                                  : report::checks_text(checks, report::Style::of(STDOUT_FILENO)));
  return 0;
}

}  // namespace stoker::cli
