#include "report/terminal/advice.h"

#include <cmath>

#include "analysis/caveats.h"
#include "base/text.h"
#include "diagnose/wording.h"
#include "report/terminal/page.h"

namespace stoker::report {
namespace {

using diagnose::Finding;
using replay::Activity;

// A range wider than this, either way, is given its reason.
constexpr double kWideRange = 1.25;
constexpr double kNotablyLonger = 1.1;
constexpr double kLeastShareOfPath = 0.03;
constexpr std::size_t kOneLineFindings = 3;

std::string range_of(const replay::Prediction& predicted) {
  return fmt::format("{} to {}", spell_number(predicted.low), spell_number(predicted.high));
}

/// Down to two significant digits.
std::int64_t roughly(std::int64_t count) {
  std::int64_t unit = 1;
  while (count / unit >= 100) unit *= 10;
  return count / unit * unit;
}

class Advice : public Page {
 public:
  Advice(const replay::ReplayedRun& run, Style style, Detail detail)
      : Page(run, style), run_(&run), detail_(detail) {}

  void draw_findings(const diagnose::Diagnosis& diagnosis) {
    const std::vector<Finding>& findings = diagnosis.findings;
    const bool brief = detail_ >= Detail::kFirstFinding;
    for (std::size_t i = 0; i < findings.size() && (!brief || i <= kOneLineFindings); ++i) {
      if (i == 0 || !brief || (i == 1 && detail_ < Detail::kLeast)) text_ += "\n";
      draw_title(i + 1, findings[i], i > 0 && brief);
      if (i == 0 || !brief) draw_finding(findings[i], i == 0 || detail_ == Detail::kAll);
    }
    const std::vector<diagnose::PlanStep>& plan = diagnosis.plan;
    if (!brief && plan.size() > 1) draw_plan(diagnosis);
    if (brief && (findings.size() > 1 || plan.size() > 1)) {
      const std::string together =
          plan.size() > 1
              ? fmt::format("Predicted together: {}. ", spell_factor(plan.back().so_far.speedup))
              : "";
      text_ += style_.dim(together + "For each fix and the plan: stoker analyze --all") + "\n";
    }
  }

  void draw_answer(const diagnose::Answer& answer) {
    text_ += "\n";
    heading("What if " + answer.question.text);
    if (answer.predicted) draw_prediction(*answer.predicted, true);
    line(answer.predicted ? "Why" : "Unknown", spell(answer.why));
    const bool of_batch =
        std::ranges::any_of(answer.question.changes, &changes::Change::is_of_batch);
    if (answer.memory) draw_memory(*answer.memory);
    if (of_batch && !answer.memory && answer.predicted)
      line("Memory", run_->source.format == Format::kKineto
                         ? "unknown: the trace lacks the totals that profile_memory=True records "
                           "in a recent PyTorch"
                         : "unknown");
  }

 private:
  void draw_title(std::size_t number, const Finding& finding, bool with_worth) {
    std::string worth;
    if (with_worth)
      worth = finding.predicted ? "predicted " + spell_factor(finding.predicted->speedup) + "  "
                                : spell_share(finding.lost_share) + " lost  ";
    const std::size_t room = style_.width - finding.id.size() - worth.size() - 1;
    const std::string title = fmt::format("{}. {}", number, finding.title);
    const std::string shown =
        with_worth || title.size() + 2 > room ? shortened(title, room - 2) : title;
    text_ += style_.bold(shown) + std::string(room - width_of(shown), ' ') + worth +
             style_.dim(finding.id) + "\n";
  }

  void draw_where(const Finding& finding) {
    std::vector<std::string> where;
    for (auto site = finding.where.begin(); site != finding.where.end();) {
      const Site& first = *site;
      std::string text = spell_site(first, directory_);
      for (++site; site != finding.where.end() && site->file == first.file &&
                   site->function == first.function;
           ++site)
        text += fmt::format(",{}", site->line);
      where.push_back(
          printable(first.function == "<module>" ? text : text + " (" + first.function + ")"));
    }
    if (run_->distinct_ranks() > 1) where.push_back(analysis::describe_ranks(finding.ranks));
    for (std::size_t i = 1; i < where.size(); ++i) where[i - 1] += ",";
    if (!where.empty()) text_ += fill(lead("Where"), where, " ", style_.width);
  }

  void draw_finding(const Finding& finding, bool with_evidence) {
    draw_where(finding);
    const std::size_t most = detail_ == Detail::kLeast ? 2 : finding.evidence.size();
    for (std::size_t i = 0; with_evidence && i < std::min(most, finding.evidence.size()); ++i)
      line(i == 0 ? "Measured" : "", spell(finding.evidence[i]));
    if (finding.predicted) draw_prediction(*finding.predicted, false);
    if (!finding.unpredicted.pattern.empty()) line("Predicted", spell(finding.unpredicted));
    line("Fix", spell(finding.fix));
  }

  [[nodiscard]] bool has_notable_extras() const {
    const std::optional<replay::Baseline>& baseline = run_->baseline;
    return baseline &&
           replay::duration_of(baseline->step) > scaled(baseline->replayed, kNotablyLonger);
  }

  void draw_prediction(const replay::Prediction& predicted, bool asked) {
    std::string unit = run_->scenes.front().ranks.front().has_steps() ? " a step" : "";
    if (predicted.samples != 1) unit = fmt::format(" for {:.3g}x the samples", predicted.samples);
    line("Predicted", fmt::format("{} as fast ({}): {} -> {}{}", spell_factor(predicted.speedup),
                                  range_of(predicted), spell_duration(predicted.step_before),
                                  spell_duration(predicted.step_after), unit));
    if (detail_ == Detail::kAll && !has_predicted_ && has_notable_extras())
      line("", "Both have a step's share of the run's first batch and of any evaluation.");
    has_predicted_ = true;
    const bool wide = std::max(predicted.high / predicted.speedup,
                               predicted.speedup / predicted.low) > kWideRange;
    if (!asked && (!wide || detail_ != Detail::kAll)) return;
    for (const std::string& assumption : predicted.assumptions) line("", assumption);
  }

  void draw_plan(const diagnose::Diagnosis& diagnosis) {
    text_ += "\n";
    heading("Plan: the predicted gain of each fix with those before it");
    for (const diagnose::PlanStep& step : diagnosis.plan) {
      const replay::Prediction& so_far = step.so_far;
      const std::string start =
          fmt::format("   {:<22}{:>6} ", step.id, spell_factor(so_far.speedup));
      text_ += paragraph(
          start,
          fmt::format("({}); then {} is {}", range_of(so_far), spell_share(so_far.left.share),
                      diagnose::kActivityWords[so_far.left.activity]),
          style_.width);
      if (std::ranges::count(diagnosis.findings, step.id, &Finding::id) == 0)
        text_ += paragraph("      ", spell(step.fix), style_.width);
    }
  }

  void draw_memory(const replay::BatchMemory& memory) {
    std::string words = fmt::format("{} predicted, from {}", spell_amount(memory.peak_bytes, "B"),
                                    spell_amount(memory.now_bytes, "B"));
    if (memory.capacity_bytes) {
      words +=
          fmt::format(". That {} in the {} {}", memory.fits() == true ? "fits" : "does not fit",
                      spell_amount(*memory.capacity_bytes, "B"),
                      memory.on_gpu ? "of the GPU" : "that the host had for it");
      words += memory.largest_batch
                   ? "; the largest batch that does is about " +
                         spell_count(roughly(*memory.largest_batch))
                   : "; the largest batch that does is about " +
                         spell_factor(memory.largest_factor.value_or(1)) + " this one";
    }
    line("Memory", words + ".");
  }

  const replay::ReplayedRun* run_;
  Detail detail_;
  bool has_predicted_ = false;
};

}  // namespace

std::string findings_text(const replay::ReplayedRun& run, const diagnose::Diagnosis& diagnosis,
                          Style style, Detail detail) {
  Advice advice{run, style, detail};
  advice.draw_findings(diagnosis);
  return advice.take();
}

std::string answers_text(const replay::ReplayedRun& run, const diagnose::Diagnosis& diagnosis,
                         Style style) {
  Advice advice{run, style, Detail::kAll};
  advice.heading(advice.spell(diagnosis.verdict));
  const std::string start = advice.take() + costs_text(run, diagnosis, style);
  for (const diagnose::Answer& answer : diagnosis.answers) advice.draw_answer(answer);
  return start + advice.take();
}

std::string critical_path_text(const replay::ReplayedRun& run, Style style) {
  if (!run.baseline) return "";
  const replay::Baseline& baseline = *run.baseline;
  // On one thread with no GPU, the path is the ledger again.
  if (!run.scenes.front().ranks.front().on_gpu() && !baseline.pacing_rank) return "";
  auto activities = kEvery<Activity>;
  std::ranges::stable_sort(activities, std::greater{},
                           [&](Activity activity) { return baseline.path[activity]; });
  std::string words;
  for (const Activity activity : activities) {
    const double part = replay::ratio(baseline.path[activity], baseline.step);
    if (part >= kLeastShareOfPath)
      words += fmt::format("{}{} {}", words.empty() ? "" : ", ", replay::kActivityNames[activity],
                           spell_share(part));
  }
  if (baseline.pacing_rank) words += fmt::format("; most of it on rank {}", *baseline.pacing_rank);
  Page page{run, style};
  page.line("Pace", "critical path: " + words);
  for (const std::string& note : baseline.notes)
    page.line(&note == baseline.notes.data() ? "Replay" : "", note);
  return page.take();
}

std::string costs_text(const replay::ReplayedRun& run, const diagnose::Diagnosis& diagnosis,
                       Style style) {
  Page page{run, style};
  if (const std::optional<diagnose::Bill>& bill = diagnosis.bill) {
    const auto spelled = [&](double amount) { return spell_money(amount, bill->price.currency); };
    std::string words =
        fmt::format("{} for {} of {}", spelled(bill->total), spell_duration(bill->time),
                    counted(std::llround(bill->devices), bill->of_gpus ? "GPU" : "host"));
    if (bill->idle) words += fmt::format(", {} of it idle", spelled(*bill->idle));
    if (bill->start_up) words += fmt::format(", {} for start-up", spelled(*bill->start_up));
    if (bill->per_million_samples)
      words += fmt::format("; {} a million samples", spelled(*bill->per_million_samples));
    if (bill->saved_by_plan)
      words += fmt::format(". The plan is predicted to save {}", spelled(*bill->saved_by_plan));
    page.line("Cost", words);
  }
  if (const std::optional<diagnose::Energy>& energy = diagnosis.energy) {
    const std::string watts = spell_number(energy->watts) + " W of GPU power";
    page.line("Energy", energy->joules_per_sample
                            ? spell_number(*energy->joules_per_sample) + " J a sample, at " + watts
                            : watts);
  }
  return page.take();
}

}  // namespace stoker::report
