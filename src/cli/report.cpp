#include <fmt/format.h>

#include "base/files.h"
#include "base/interruption.h"
#include "base/text.h"
#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "html/run_report.h"
#include "http/server.h"
#include "report/json.h"
#include "report/spelling.h"

namespace stoker::cli {
namespace {

struct ReportFlags {
  InputFlags input;
  std::string output;
  std::optional<std::string> price;
  std::size_t max_events = html::kEventsInFile;
  int port = 0;
  bool all = false;
  bool serve = false;
  bool json = false;
};

int serve_report(html::RunReport& run_report, const ReportFlags& flags) {
  const std::string page = html::render(run_report.page(std::nullopt));
  Interruption::watch();
  const http::Server server{
      {.port = flags.port}, "", [&](const http::Request& request) -> http::Response {
        if (request.path == "/") return {.type = http::kHtmlType, .body = page};
        const auto index = leading_number<std::size_t>(after(request.path, "/rank-"));
        if (index && request.path == fmt::format("/rank-{}", *index)) {
          if (std::string detail = run_report.detail(*index); !detail.empty())
            return {.type = "application/octet-stream", .body = std::move(detail)};
        }
        return {.status = 404, .body = "There is only the report, at /\n"};
      }};
  if (flags.json) print_json({{"schema", report::kSchema}, {"url", server.url()}});
  tell(fmt::format("The report is at {} until Ctrl-C.", server.url()));
  Interruption::sleep(kMaxEventLength);
  return 0;
}

/// Into its recording where that can be written, so that the two stay together.
std::filesystem::path default_place(const Source& source) {
  const bool beside = source.job && access(source.job->recording.c_str(), W_OK) == 0;
  return (beside ? std::filesystem::path{source.job->recording} : new_run_folder("report")) /
         "report.html";
}

int write_report(const ReportFlags& flags) {
  const bool to_stdout = flags.output == "-";
  if (to_stdout && flags.json) throw Error{"-o - and --json both need stdout", "Leave one out."};
  if (!to_stdout && !flags.output.empty()) check_replaceable(flags.output, {".html", ".htm"});
  diagnose::Wishes wishes{.all = flags.all};
  if (flags.price) wishes.price = diagnose::parse_price(*flags.price);
  html::RunReport run_report{inputs_or_latest(flags.input.paths),
                             request_for(flags.input, default_views(true)), wishes};
  print_warnings(run_report.run().source.warnings);
  if (flags.serve) return serve_report(run_report, flags);

  const std::string page = html::render(run_report.page(flags.max_events));
  if (!run_report.shortfall().empty()) tell(run_report.shortfall());
  if (to_stdout) {
    print(STDOUT_FILENO, page);
    return 0;
  }
  const std::filesystem::path output =
      flags.output.empty() ? default_place(run_report.run().source).string() : flags.output;
  write_whole(output, page);
  if (flags.json) print(STDOUT_FILENO, report::export_json(run_report.run(), {output.string()}));
  tell(fmt::format("Wrote {} ({})", output.string(),
                   spell_amount(static_cast<double>(page.size()), "B")));
  return 0;
}

}  // namespace

Action add_report(CLI::App& command) {
  const auto flags = std::make_shared<ReportFlags>();
  add_input(command, flags->input);
  CLI::Option* const output =
      command
          .add_option("-o,--output", flags->output,
                      "The file to write, or - (default: report.html in the recording)")
          ->type_name("FILE.html");
  CLI::Option* const serve =
      command.add_flag("--serve", flags->serve, "Serve it on 127.0.0.1 instead, with every event")
          ->excludes(output);
  command.add_option("--port", flags->port, "Its port (default: any that is free)")
      ->check(CLI::Range(0, 65535).description(""))
      ->type_name("N")
      ->needs(serve);
  command
      .add_option("--max-events", flags->max_events,
                  fmt::format("Past this many, keep only typical and worst steps (default: {})",
                              html::kEventsInFile))
      ->check(CLI::Range(1, 50'000'000).description(""))
      ->type_name("N");
  command.add_flag("--all", flags->all, "Also show the findings worth under 2%");
  add_price(command, flags->price);
  add_json(command, flags->json);
  return [flags](const Words& /*job*/) { return write_report(*flags); };
}

}  // namespace stoker::cli
