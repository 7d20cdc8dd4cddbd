#include "report/tuning.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/utf8.h"
#include "report/comparison.h"
#include "report/terminal/grid.h"
#include "report/terminal/page.h"

namespace stoker::report {
namespace {

Json settings_json(const changes::Settings& settings) {
  Json json = Json::object();
  for (const auto& [name, value] : settings)
    json[name] = std::visit([](const auto& own) { return Json(own); }, value);
  return json;
}

Json gain_json(const std::optional<compare::Estimate>& estimate) {
  const auto figure = [&](double compare::Estimate::* part) {
    return estimate ? Json((*estimate).*part) : Json{};
  };
  return {{"speedup", figure(&compare::Estimate::speedup)},
          {"low", figure(&compare::Estimate::low)},
          {"high", figure(&compare::Estimate::high)}};
}

std::vector<std::string> notes_of(const tune::Tuning& tuning) {
  std::vector<std::string> notes = tuning.proof.notes;
  notes.insert(notes.end(), tuning.notes.begin(), tuning.notes.end());
  if (tuning.interrupted)
    notes.emplace_back("It was interrupted, so this is what was known by then.");
  return notes;
}

std::string speed_text(std::optional<double> rate, std::optional<double> to_goal) {
  if (to_goal) return spell_seconds(*to_goal) + " to the target";
  return rate ? spell_number(*rate) + " samples/s" : "samples/s unknown";
}

void add_trials(const tune::Tuning& tuning, Page& page) {
  if (tuning.trials.empty()) return;
  Cells cells{{"change", "predicted", "measured", "verdict"}};
  for (const tune::Trial& trial : tuning.trials) {
    const std::optional<double>& predicted = trial.candidate.predicted;
    cells.push_back({changes::spell_settings(trial.candidate.settings),
                     predicted ? spell_factor(*predicted) : "",
                     trial.estimate ? spell_estimate(*trial.estimate) : "",
                     std::string{tune::kVerdictNames[trial.verdict]}});
  }
  page.add("\n" + grid(cells, "lrrl", page.style()));
  for (const tune::Trial& trial : tuning.trials) {
    if (trial.verdict == tune::Verdict::kNoGain || trial.reason.empty()) continue;
    page.line(
        trial.verdict == tune::Verdict::kUnsafe ? "Unsafe"
        : trial.verdict == tune::Verdict::kKept ? "Kept"
                                                : "Failed",
        fmt::format("{}: {}", changes::spell_settings(trial.candidate.settings), trial.reason));
  }
}

void add_advice(const tune::Tuning& tuning, Page& page) {
  if (tuning.advice.empty() && tuning.not_allowed.empty()) return;
  page.add("\n");
  page.heading("What is left");
  for (const diagnose::Finding& finding : tuning.advice) {
    std::string words = finding.title;
    if (!finding.where.empty())
      words.append(", at ").append(spell_site(finding.where.front(), tuning.directory));
    if (finding.predicted)
      words += fmt::format(" (predicted {})", spell_factor(finding.predicted->speedup));
    page.line("Advice",
              fmt::format("{}. {}", words, spell_sentence(finding.fix, tuning.directory)));
  }
  for (const tune::Candidate& candidate : tuning.not_allowed) {
    page.line("Not tried",
              fmt::format("{}, which needs --allow {}", changes::spell_settings(candidate.settings),
                          changes::kLevelNames[changes::level_of(candidate.settings)]));
  }
}

}  // namespace

Json tuning_json(const tune::Tuning& tuning) {
  const auto trial_json = [](const tune::Trial& trial) {
    Json json{
        {"changes", settings_json(trial.candidate.settings)},
        {"verdict", tune::kVerdictNames[trial.verdict]},
        {"reason", trial.reason.empty() ? "it is faster, and the same training" : trial.reason},
        {"predicted", json_of(trial.candidate.predicted)}};
    json.update(gain_json(trial.estimate));
    json["finding"] = trial.candidate.finding.empty() ? Json{} : Json(trial.candidate.finding);
    json["output"] = trial.output.empty() ? Json{} : Json(trial.output.string());
    return json;
  };
  const bool changed = tuning.estimate.has_value();
  Json best{{"changes", settings_json(tuning.recipe.changes)}};
  best.update(gain_json(tuning.estimate.value_or(compare::Estimate{})));
  best.update({{"samples_per_second", json_of(tuning.best_samples_per_second)},
               {"seconds_to_target", json_of(tuning.best_goal_seconds)},
               {"confirmed", changed ? Json(tuning.confirmed) : Json{}},
               {"same_loss", changed ? Json(tuning.proof.same_loss) : Json{}},
               {"random_draws_differ", tuning.proof.draws_differ},
               {"one_off_seconds", json_of(tuning.one_off_seconds)},
               {"pays_back_after_steps", json_of(tuning.pays_back_steps)}});
  return {{"schema", kSchema},
          {"baseline",
           {{"samples_per_second", json_of(tuning.baseline_samples_per_second)},
            {"seconds_to_target", json_of(tuning.baseline_goal_seconds)},
            {"steps", tuning.steps}}},
          {"trials", array_of(tuning.trials, trial_json)},
          {"best", best},
          {"recipe", tuning.recipe_file.string()},
          {"edits", array_of(tuning.edits,
                             [](const tune::Edit& edit) {
                               return Json{{"change", edit.change},
                                           {"where", edit.where ? site_json(*edit.where) : Json{}},
                                           {"edit", edit.text}};
                             })},
          {"advice", array_of(tuning.advice,
                              [&](const diagnose::Finding& finding) {
                                return Json{{"id", finding.id},
                                            {"where", array_of(finding.where, site_json)},
                                            {"fix", spell_sentence(finding.fix, tuning.directory)}};
                              })},
          {"not_allowed",
           array_of(tuning.not_allowed,
                    [](const tune::Candidate& one) { return settings_json(one.settings); })},
          {"notes", notes_of(tuning)},
          {"interrupted", tuning.interrupted}};
}

std::string tuning_text(const tune::Tuning& tuning, const std::vector<std::string>& command,
                        Style style) {
  Page page{style};
  if (tuning.estimate) {
    page.heading(fmt::format("{} as fast with {}.", spell_estimate(*tuning.estimate),
                             changes::spell_settings(tuning.recipe.changes)));
  } else {
    page.heading(tuning.trials.empty() ? "No change was tried."
                                       : "No change that was tried is both faster and safe.");
  }
  page.add("\n");
  page.line("Baseline",
            speed_text(tuning.baseline_samples_per_second, tuning.baseline_goal_seconds));
  if (tuning.estimate) {
    page.line("Tuned", speed_text(tuning.best_samples_per_second, tuning.best_goal_seconds));
    if (tuning.confirmed)
      page.line("", "by new runs of both, so it may differ from the trial below");
    if (tuning.proof.same_loss)
      page.line(
          "Proof",
          fmt::format("over {}: the same samples in the same order, and the same loss to the bit",
                      counted(tuning.steps, "step")));
    if (!tuning.proof.same_loss && !tuning.best_goal_seconds && !tuning.recipe.batch_was)
      page.line("Proof", "no sample lost or repeated, and a loss within the baseline's spread");
  }
  if (tuning.one_off_seconds) {
    page.line("One-off",
              fmt::format("{} more to start, which pays back after about {} steps",
                          spell_seconds(*tuning.one_off_seconds),
                          spell_count(std::llround(tuning.pays_back_steps.value_or(0)))));
  }
  for (const std::string& note : notes_of(tuning)) page.line("Note", note);
  add_trials(tuning, page);
  if (tuning.estimate) {
    page.add(fmt::format("\n{}\n   stoker run --apply {} -- {}\n\n{}\n", style.bold("Run it so"),
                         printable(shell_word(tuning.recipe_file.string())),
                         printable(shell_command(command)), style.bold("Or make these edits")));
    for (const tune::Edit& edit : tuning.edits) {
      const std::string place = edit.where ? spell_site(*edit.where, tuning.directory) + ": " : "";
      page.add(paragraph("   ", place + edit.text, page.style().width));
    }
  }
  add_advice(tuning, page);
  return page.take();
}

}  // namespace stoker::report
