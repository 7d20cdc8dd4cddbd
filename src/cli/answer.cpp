#include "cli/answer.h"

#include "base/file_descriptor.h"
#include "import/import.h"
#include "report/json.h"
#include "report/terminal/advice.h"
#include "report/terminal/explanation.h"
#include "report/terminal/text_layout.h"

namespace stoker::cli {

analysis::AnalysedRun analyse(const std::vector<std::filesystem::path>& paths,
                              analysis::Request request, const analysis::RankObserver& also) {
  analysis::RunAnalyser analyser{std::move(request)};
  Source source = import::read(paths, [&](const Rank& rank) { analyser.add(rank, also); });
  return std::move(analyser).finish(std::move(source));
}

std::vector<std::string> default_views(bool json) {
  if (!json) return {"kernels"};
  std::vector<std::string> names;
  for (const analysis::ViewEntry& view : analysis::all_views()) {
    if (!view.grows_with_run) names.emplace_back(view.name);
  }
  return names;
}

void print_warnings(const std::vector<Warning>& warnings) {
  write_all(STDERR_FILENO, report::warnings_text(warnings, report::Style::of(STDERR_FILENO)));
}

void tell(std::string_view line) { write_all(STDERR_FILENO, printable(line) + "\n"); }

void tell_at_length(std::string_view text) {
  const report::Style style = report::Style::of(STDERR_FILENO);
  write_all(STDERR_FILENO, report::paragraph("", text, style.width));
}

void print_json(const report::Json& json) { print(STDOUT_FILENO, report::json_text(json)); }

void print_answer(const replay::ReplayedRun& run, const diagnose::Wishes& wishes, bool json,
                  int screen) {
  const diagnose::Diagnosis diagnosis = diagnose::diagnose(run, wishes);
  print_warnings(run.source.warnings);
  if (json) return print_json(report::analysis_object(run, diagnosis));
  report::Style style = report::Style::of(screen);
  if (wishes.all) style.rows.reset();
  if (wishes.all || wishes.questions.empty())
    print(screen, report::explanation(run, diagnosis, style));
  if (!wishes.questions.empty())
    print(screen, (wishes.all ? "\n" : "") + report::answers_text(run, diagnosis, style));
}

void print(int fd, std::string_view text) {
  if (write_all(fd, text)) return;
  throw Error{"cannot write the result: " + errno_text(errno), "Send it somewhere else."};
}

}  // namespace stoker::cli
