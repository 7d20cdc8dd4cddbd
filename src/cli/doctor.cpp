#include <unistd.h>

#include <algorithm>

#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "report/json.h"
#include "report/terminal/checks.h"

namespace stoker::cli {
namespace {

struct DoctorFlags {
  std::string python = "python3";
  bool json = false;
};

int doctor_command(const DoctorFlags& flags) {
  std::vector<doctor::Check> checks = doctor::check_recording(flags.python);
  std::ranges::copy(doctor::check_machine(), std::back_inserter(checks));
  print(STDOUT_FILENO, flags.json ? report::checks_json(checks)
                                  : report::checks_text(checks, report::Style::of(STDOUT_FILENO)));
  return 0;
}

}  // namespace

Action add_doctor(CLI::App& command) {
  const auto flags = std::make_shared<DoctorFlags>();
  command.add_option("--python", flags->python, "The job's interpreter (default: python3)")
      ->type_name("PATH");
  add_json(command, flags->json);
  return [flags](const Words& /*job*/) { return doctor_command(*flags); };
}

}  // namespace stoker::cli
