#include "cli/answer.h"

#include "base/file_descriptor.h"
#include "import/files/discover.h"
#include "import/import.h"
#include "report/json.h"
#include "report/terminal/advice.h"
#include "report/terminal/explanation.h"
#include "report/terminal/text_layout.h"

namespace stoker::cli {

std::vector<std::filesystem::path> inputs_or_latest(const std::vector<std::string>& paths) {
  if (!paths.empty()) return {paths.begin(), paths.end()};
  if (const auto latest = import::latest_recording(import::kRunsFolder)) return {*latest};
  throw Error{
      std::string{"no path was given, and there is no recording in ./"} + import::kRunsFolder,
      "Name a trace or a recording, or record a job with: stoker run -- python train.py"};
}

analysis::Request request_for(const InputFlags& flags, std::vector<std::string> views) {
  analysis::Request request{.views = std::move(views)};
  if (!flags.ranks.empty()) {
    const auto ranks = analysis::Selection::parse(flags.ranks);
    if (!ranks)
      throw Error{"--ranks " + flags.ranks + " is not a list of ranks",
                  "Write it like 3, 0-7 or 0,2,4-6."};
    request.ranks = *ranks;
  }
  if (!flags.steps.empty()) {
    const auto steps = analysis::Selection::parse(flags.steps);
    if (!steps || !steps->is_one_range()) {
      throw Error{"--steps " + flags.steps + " is not one range of steps",
                  "Write it like 3, 10-20 or 10-. Both ends count, and the first step is 0."};
    }
    request.steps = *steps;
  }
  return request;
}

analysis::AnalysedRun analyse(const std::vector<std::filesystem::path>& paths,
                              analysis::Request request, const analysis::RankObserver& also) {
  analysis::RunAnalyser analyser{std::move(request)};
  Source source = import::read(paths, [&](const Rank& rank) { analyser.add(rank, also); });
  return std::move(analyser).finish(std::move(source));
}

replay::ReplayedRun analyse_and_replay(const std::vector<std::filesystem::path>& paths,
                                       analysis::Request request) {
  replay::RunReplayer replayer{std::move(request)};
  Source source = import::read(paths, [&](const Rank& rank) { replayer.add(rank); });
  return std::move(replayer).finish(std::move(source));
}

std::vector<std::string> default_views(bool json) {
  if (!json) return {"kernels"};
  std::vector<std::string> names;
  for (const analysis::ViewEntry& view : analysis::all_views()) {
    if (!view.grows_with_run) names.emplace_back(view.name);
  }
  return names;
}

void print_warnings(const analysis::AnalysedRun& run) {
  write_all(STDERR_FILENO,
            report::warnings_text(run.source.warnings, report::Style::of(STDERR_FILENO)));
}

void print_answer(const replay::ReplayedRun& run, const diagnose::Wishes& wishes, bool json,
                  int screen) {
  const diagnose::Diagnosis diagnosis = diagnose::diagnose(run, wishes);
  print_warnings(run);
  if (json) return print(STDOUT_FILENO, report::analysis_json(run, diagnosis));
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
