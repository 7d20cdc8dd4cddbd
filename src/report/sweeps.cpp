#include "report/sweeps.h"

#include <fmt/format.h>

#include "base/text.h"
#include "report/terminal/grid.h"
#include "report/terminal/page.h"

namespace stoker::report {
namespace {

std::optional<double> samples_for_money(const tune::Cell& cell, std::optional<double> price) {
  if (!(price > 0) || !cell.samples_per_second) return std::nullopt;
  return *cell.samples_per_second * 3600 /
         (*price * static_cast<double>(cell.gpu ? cell.ranks : 1));
}

std::string summary_of(const tune::SweepTable& table) {
  const tune::Cell* const best = table.best();
  if (best == nullptr) return "No cell ran well on " + table.device() + ".";
  return fmt::format(
      "Best on {}: batch {} in {}, {}.", table.device(), best->batch, best->precision,
      best->seconds_to_target ? spell_seconds(*best->seconds_to_target) + " to the target"
                              : spell_number(best->samples_per_second.value_or(0)) + " samples/s");
}

std::vector<std::string> notes_on(const tune::SweepTable& table) {
  std::vector<std::string> notes;
  const tune::Cell* const best = table.best();
  if (best == nullptr) return notes;
  if (const tune::Cell* const knee = table.knee())
    notes.push_back(
        fmt::format("The knee is at batch {}: the smallest with 90% of that speed.", knee->batch));
  if (!table.has_headroom(*best)) {
    notes.emplace_back("It is close to the memory limit, as every cell that ran is.");
  } else if (std::ranges::any_of(table.cells, [&](const tune::Cell& cell) {
               return cell.status == tune::CellStatus::kOk && !table.has_headroom(cell);
             })) {
    notes.emplace_back("Cells close to the memory limit were passed over, to leave headroom.");
  }
  if (best->steps)
    notes.push_back(
        fmt::format("Its memory was measured over {}; longer sequences later on may need more.",
                    counted(*best->steps, "step")));
  if (!best->seconds_to_target)
    notes.emplace_back(
        "A larger batch may converge more slowly: rank by that with --metric and --target.");
  return notes;
}

Json sweep_json(const PricedSweep& sweep) {
  const auto priced = [&](const tune::Cell* cell) {
    if (cell == nullptr) return Json{};
    Json json = tune::cell_json(*cell);
    json["samples_per_dollar"] = json_of(samples_for_money(*cell, sweep.price));
    return json;
  };
  return {
      {"path", sweep.path},
      {"device", sweep.table.device()},
      {"command", sweep.table.command},
      {"summary", summary_of(sweep.table)},
      {"cells", array_of(sweep.table.cells, [&](const tune::Cell& cell) { return priced(&cell); })},
      {"best", priced(sweep.table.best())},
      {"knee", priced(sweep.table.knee())},
      {"notes", notes_on(sweep.table)}};
}

Cells sweep_cells(const PricedSweep& sweep) {
  const auto spell = [](std::optional<double> value, auto how) { return value ? how(*value) : ""; };
  Cells cells{{"precision", "batch", "status", "samples/s", "peak memory", "", "", ""}};
  for (const tune::Cell& cell : sweep.table.cells) {
    cells.push_back(
        {cell.precision, spell_count(cell.batch), std::string{tune::kCellStatusNames[cell.status]},
         spell(cell.samples_per_second, spell_number),
         spell(cell.peak_memory_bytes, [](double bytes) { return spell_amount(bytes, "B"); }),
         spell(samples_for_money(cell, sweep.price), spell_number),
         spell(cell.seconds_to_target, spell_seconds), cell.reason});
    if (sweep.price) cells[0][5] = "samples/$";
    if (cell.seconds_to_target) cells[0][6] = "to target";
  }
  return cells;
}

}  // namespace

Json sweeps_json(const std::vector<PricedSweep>& sweeps) {
  Json json{{"schema", kSchema}};
  json.update(sweep_json(sweeps.front()));
  json["sweeps"] = array_of(sweeps, sweep_json);
  return json;
}

std::string sweeps_text(const std::vector<PricedSweep>& sweeps, Style style) {
  Page page{style};
  for (const PricedSweep& sweep : sweeps) {
    if (&sweep != sweeps.data()) page.add("\n");
    page.heading((sweeps.size() > 1 ? sweep.path + ": " : "") + summary_of(sweep.table));
    page.add("\n" + grid(sweep_cells(sweep), "lrlrrrrl", style) + "\n");
    for (const std::string& note : notes_on(sweep.table))
      page.add(paragraph("   ", note, page.style().width));
  }
  return page.take();
}

Json score_json(const tune::Score& score) {
  return {{"schema", kSchema},
          {"runs", array_of(score.runs,
                            [](const tune::ScoredRun& run) {
                              return Json{{"path", run.path},
                                          {"benchmark", json_of(run.benchmark)},
                                          {"status", run.status},
                                          {"seconds", json_of(run.seconds)}};
                            })},
          {"result_seconds", json_of(score.result_seconds)},
          {"note", score.note}};
}

std::string score_text(const tune::Score& score, Style style) {
  const auto exactly = [](double seconds) { return fmt::format("{:.3f} s", seconds); };
  Page page{style};
  page.heading(score.result_seconds ? fmt::format("Time to train: {} ({:.2f} min). {}",
                                                  exactly(*score.result_seconds),
                                                  *score.result_seconds / 60, score.note)
                                    : score.note);
  Cells cells{{"benchmark", "status", "time", "run"}};
  for (const tune::ScoredRun& run : score.runs)
    cells.push_back({run.benchmark.value_or(""), run.status,
                     run.seconds ? exactly(*run.seconds) : "unknown", run.path});
  page.add("\n" + grid(cells, "llrl", style));
  return page.take();
}

}  // namespace stoker::report
