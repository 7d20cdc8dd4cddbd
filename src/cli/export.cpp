#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "base/temporary_folder.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "export/exporter.h"
#include "import/files/discover.h"
#include "report/json.h"
#include "sqlite/database.h"

namespace stoker::cli {
namespace {

struct ExportFlags {
  InputFlags input;
  std::string format;
  std::string output;
  std::string table;
  bool json = false;
};

namespace fs = std::filesystem;

struct Plan {
  fs::path output;
  bool is_folder = false;
  std::string table;  // The one that a single CSV file gets.
  std::vector<std::string> views;
};

Plan plan_for(const ExportFlags& flags) {
  Plan plan{.output = flags.output};
  if (is_one_of(plan.output.extension().string(), {".gz", ".zst", ".zip"})) {
    throw Error{"exports are not compressed, but " + flags.output + " is named so",
                "Leave the ending off, and compress the result."};
  }
  const bool one_table =
      flags.format == "csv" && ascii_lower(plan.output.extension().string()) == ".csv";
  plan.is_folder = flags.format == "csv" && !one_table;
  if (!flags.table.empty() && !one_table)
    throw Error{"--table is for a single .csv file", "Use it with: --to csv -o NAME.csv"};
  if (one_table) plan.table = flags.table.empty() ? "events" : flags.table;

  std::vector<std::string> tables = exports::own_tables();
  for (const analysis::ViewEntry& view : analysis::all_views()) {
    tables.emplace_back(view.name);
    if (one_table ? view.name == plan.table : flags.format != "perfetto")
      plan.views.emplace_back(view.name);
  }
  if (one_table && std::ranges::count(tables, plan.table) == 0) {
    throw Error{"there is no table " + plan.table,
                fmt::format("The tables are: {}.", fmt::join(tables, ", "))};
  }
  return plan;
}

/// An earlier export may be replaced. An input, or a device, may not.
void check_output(const Plan& plan, const std::vector<fs::path>& inputs) {
  std::error_code ignored;
  if (!fs::exists(plan.output, ignored)) return;
  if (plan.is_folder ? !fs::is_directory(plan.output) : !fs::is_regular_file(plan.output)) {
    throw Error{fmt::format("{} exists and is not a {}", plan.output.string(),
                            plan.is_folder ? "folder" : "plain file"),
                "Name another with -o."};
  }
  for (const fs::path& input : inputs) {
    for (const fs::path& file :
         fs::is_directory(input) ? import::traces_in(input) : std::vector{input}) {
      if (fs::equivalent(file, plan.output, ignored))
        throw Error{plan.output.string() + " is one of the inputs", "Name another file with -o."};
    }
  }
}

std::unique_ptr<exports::Exporter> exporter_for(const ExportFlags& flags, const Plan& plan,
                                                const fs::path& folder) {
  if (flags.format == "csv") return exports::csv_exporter(folder, plan.table);
  if (flags.format == "sqlite") return exports::sqlite_exporter(folder / "out");
  const bool as_json = ascii_lower(plan.output.extension().string()) == ".json";
  return (as_json ? exports::trace_event_exporter : exports::perfetto_exporter)(folder / "out");
}

std::vector<std::string> move_into_place(const fs::path& folder, const Plan& plan) {
  if (plan.is_folder) fs::create_directory(plan.output);
  std::vector<std::string> files;
  for (const fs::path& made : std::vector<fs::path>{fs::directory_iterator{folder}, {}}) {
    const fs::path target = plan.is_folder ? plan.output / made.filename() : plan.output;
    fs::rename(made, target);
    files.push_back(target.string());
  }
  std::ranges::sort(files);
  return files;
}

[[noreturn]] void cannot_write(const Plan& plan, const std::string& cause) {
  throw Error{fmt::format("cannot write {}: {}", plan.output.string(), cause),
              "Check that there is room, or name another place with -o."};
}

int export_command(const ExportFlags& flags) {
  const Plan plan = plan_for(flags);
  const analysis::Request request = request_for(flags.input, plan.views);
  const std::vector<fs::path> inputs = inputs_or_latest(flags.input.paths);
  check_output(plan, inputs);

  // Written beside its place and moved there whole, so that a failure leaves what was there.
  const fs::path place = fs::absolute(plan.output);
  TemporaryFolder staging{fs::is_directory(place)
                              ? place
                              : (place.has_filename() ? place : place.parent_path()).parent_path()};
  staging.remove_in_any_case();
  analysis::AnalysedRun run;
  std::vector<std::string> files;
  try {
    std::unique_ptr<exports::Exporter> exporter = exporter_for(flags, plan, staging.path());
    std::mutex mutex;
    run = analyse(inputs, request,
                  [&](const analysis::AnalysedRank& analysed, const analysis::RankSummary&) {
                    const std::scoped_lock lock{mutex};
                    exporter->add(analysed);
                  });
    exporter->finish(run);
    exporter.reset();
    files = move_into_place(staging.path(), plan);
  } catch (const std::system_error& error) {
    cannot_write(plan, error.code().message());
  } catch (const sqlite::Failure& failure) {
    cannot_write(plan, failure.what());
  }

  print_warnings(run.source.warnings);
  if (flags.json) print(STDOUT_FILENO, report::export_json(run, files));
  tell(fmt::format("Wrote {}{}", plan.is_folder ? counted(files.size(), "table") + " into " : "",
                   flags.output));
  return 0;
}

}  // namespace

Action add_export(CLI::App& command) {
  const auto flags = std::make_shared<ExportFlags>();
  add_input(command, flags->input);
  command.add_option("--to", flags->format, "The format")
      ->required()
      ->transform(CLI::IsMember({"perfetto", "sqlite", "csv"}, CLI::ignore_case));
  command
      .add_option("-o,--output", flags->output,
                  "The file to write; for csv, a .csv file or a folder")
      ->required()
      ->type_name("OUT");
  command.add_option("--table", flags->table, "Which table a .csv file gets (default: events)")
      ->type_name("NAME");
  command.add_flag("--json", flags->json, "Print one JSON object that lists the files");
  return [flags](const Words& /*job*/) { return export_command(*flags); };
}

}  // namespace stoker::cli
