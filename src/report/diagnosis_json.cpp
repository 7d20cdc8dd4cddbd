#include "report/diagnosis_json.h"

#include <cmath>

#include "report/spelling.h"

namespace stoker::report {
namespace {

using replay::Activity;

Json replay_json(const replay::Baseline& baseline) {
  Json path;
  for (const Activity activity : kEvery<Activity>)
    path[std::string{replay::kActivityNames[activity]}] =
        json_of(replay::duration_of(baseline.path[activity]));
  return {{"measured_us", json_of(baseline.measured)},
          {"replayed_us", json_of(baseline.replayed)},
          {"steps", baseline.steps},
          {"critical_path_us", path},
          {"pacing_rank", json_of(baseline.pacing_rank)},
          {"notes", baseline.notes}};
}

Json prediction_json(const std::optional<replay::Prediction>& predicted) {
  if (!predicted) return nullptr;
  return {{"speedup", predicted->speedup},
          {"low", predicted->low},
          {"high", predicted->high},
          {"step_before_us", json_of(predicted->step_before)},
          {"step_after_us", json_of(predicted->step_after)},
          {"bottleneck", replay::kActivityNames[predicted->left.activity]},
          {"bottleneck_percent", 100 * predicted->left.share},
          {"assumptions", predicted->assumptions}};
}

Json value_json(const changes::Change& change) {
  const double amount = change.amount;
  Json number = amount == std::floor(amount) ? Json(std::llround(amount)) : Json(amount);
  if (change.knob == changes::Knob::kKernel || change.knob == changes::Knob::kRank)
    return {{change.text, number}};
  if (!change.text.empty()) return change.text;
  if (amount > 0 || change.knob == changes::Knob::kWorkers) return number;
  return change.ranks.empty() ? Json(true) : Json(change.ranks);
}

Json changes_json(const changes::Changes& changes) {
  Json json = Json::object();
  for (const changes::Change& change : changes)
    json[std::string{changes::kKnobNames[change.knob]}].merge_patch(value_json(change));
  return json;
}

Json memory_json(const std::optional<replay::BatchMemory>& memory) {
  if (!memory) return nullptr;
  return {{"device", memory->on_gpu ? "gpu" : "host"},
          {"now_bytes", std::round(memory->now_bytes)},
          {"peak_bytes", std::round(memory->peak_bytes)},
          {"capacity_bytes", json_of(memory->capacity_bytes)},
          {"fits", json_of(memory->fits())},
          {"largest_batch", json_of(memory->largest_batch)},
          {"largest_batch_times", json_of(memory->largest_factor)}};
}

Json bill_json(const diagnose::Bill& bill) {
  return {{"price_per_hour", bill.price.amount},
          {"device", bill.of_gpus ? "gpu" : "host"},
          {"devices", std::llround(bill.devices)},
          {"time_us", json_of(bill.time)},
          {"total", bill.total},
          {"idle", json_of(bill.idle)},
          {"start_up", json_of(bill.start_up)},
          {"per_million_samples", json_of(bill.per_million_samples)},
          {"predicted_saving", json_of(bill.saved_by_plan)}};
}

}  // namespace

Json diagnosis_json(const replay::ReplayedRun& run, const diagnose::Diagnosis& diagnosis,
                    std::string_view directory) {
  const auto spell = [&](const diagnose::Sentence& sentence) {
    return spell_sentence(sentence, directory);
  };
  const auto finding_json = [&](const diagnose::Finding& finding) {
    // Scripts that know only the contract's keys learn from `fix` why the usual one is barred.
    const std::string barred = spell(finding.unpredicted);
    return Json{{"id", finding.id},
                {"title", finding.title},
                {"evidence", array_of(finding.evidence, spell)},
                {"where", array_of(finding.where, site_json)},
                {"ranks", finding.ranks},
                {"fix", spell(finding.fix) +
                            (finding.changes.empty() && !barred.empty() ? " " + barred : "")},
                {"lost_us", json_of(finding.lost)},
                {"lost_percent", 100 * finding.lost_share},
                {"predicted", prediction_json(finding.predicted)},
                {"why_no_prediction", barred.empty() ? Json{} : Json(barred)},
                {"changes", changes_json(finding.changes)}};
  };
  const auto step_json = [&](const diagnose::PlanStep& step) {
    return Json{
        {"id", step.id}, {"fix", spell(step.fix)}, {"predicted", prediction_json(step.so_far)}};
  };
  const auto answer_json = [&](const diagnose::Answer& answer) {
    return Json{{"question", answer.question.text},
                {"changes", changes_json(answer.question.changes)},
                {"predicted", prediction_json(answer.predicted)},
                {"why", spell(answer.why)},
                {"memory", memory_json(answer.memory)}};
  };
  const std::optional<diagnose::Energy>& energy = diagnosis.energy;
  return {{"replay", run.baseline && run.scenes.front().ranks.front().has_steps()
                         ? replay_json(*run.baseline)
                         : Json{}},
          {"findings", array_of(diagnosis.findings, finding_json)},
          {"hidden_findings", diagnosis.hidden},
          {"plan", array_of(diagnosis.plan, step_json)},
          {"what_if", array_of(diagnosis.answers, answer_json)},
          {"cost", diagnosis.bill ? bill_json(*diagnosis.bill) : Json{}},
          {"energy", energy ? Json{{"watts", energy->watts},
                                   {"joules_per_sample", json_of(energy->joules_per_sample)}}
                            : Json{}}};
}

}  // namespace stoker::report
