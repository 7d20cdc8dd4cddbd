#include "diagnose/diagnosis.h"

#include <algorithm>
#include <array>

#include "base/parallel.h"
#include "changes/trainer.h"
#include "diagnose/rules.h"
#include "diagnose/verdict.h"

namespace stoker::diagnose {
namespace {

// A loss with no fix to predict has to be this large to be worth reading.
constexpr double kLeastUnpredictedShare = 0.05;

constexpr std::array kRules{
    data_wait,     storage_bound, worker_restart,     pageable_copy, blocking_sync,
    allocation,    launch_bound,  small_batch,        host_work,     checkpoint,
    evaluation,    gc_pause,      cpu_oversubscribed, fp32_math,     fp64_math,
    fp8_candidate, unfused_ops,   memory_bound,       low_occupancy, exposed_communication,
    straggler,     data_parallel, throttled};

bool is_shown(const Finding& finding) {
  if (finding.ordinary || finding.waits_turn) return false;
  return finding.predicted ? finding.keeps_place || finding.worth() >= kLeastSpeedup
                           : finding.lost_share >= kLeastUnpredictedShare;
}

void leave_stalls_their_gain(const ReplayedRun& run, std::vector<Finding>& findings) {
  changes::Changes stalls_mended;
  for (const Finding& finding : findings) {
    if (finding.stalls && finding.predicted && is_shown(finding))
      stalls_mended.insert(stalls_mended.end(), finding.changes.begin(), finding.changes.end());
  }
  for (Finding& finding : findings) {
    if (finding.overlaps && finding.predicted && !stalls_mended.empty())
      finding.predicted = replay::beside(run, *finding.predicted, finding.changes, stalls_mended);
  }
}

void add_trainer_arguments(Finding& finding) {
  std::string arguments;
  for (const changes::Change& change : finding.changes) {
    if (const auto argument = changes::trainer_argument(change)) arguments += ", " + *argument;
  }
  if (!arguments.empty())
    finding.fix += {" (Under the Trainer: TrainingArguments(...{}))", {arguments}};
}

/// Ordinary ones are predicted only `with_ordinary`.
std::vector<Finding> all_findings(const ReplayedRun& run, bool with_ordinary) {
  std::array<std::optional<Finding>, kRules.size()> found;
  parallel_for(kRules.size(), usable_cores(), [&](std::size_t rule) {
    std::optional<Finding>& finding = found[rule] = kRules[rule](run);
    if (!finding || finding->changes.empty() || (finding->ordinary && !with_ordinary)) return;
    finding->predicted = replay::predict(run, finding->changes);
    if (!finding->predicted) {
      finding->unpredicted = {"There is no prediction: {}.",
                              {replay::obstacle_to(run, finding->changes).value_or("")}};
    } else if (finding->stalls && finding->lost_share >= kNotableShare &&
               finding->worth() < kLeastSpeedup && run.distinct_ranks() == 1) {
      finding->predicted.reset();
      finding->unpredicted = {"Replayed, this fix alone gains next to nothing in these steps."};
    }
  });
  std::vector<Finding> findings;
  for (std::optional<Finding>& finding : found) {
    const auto covers = [&](const std::optional<Finding>& other) {
      return other && is_shown(*other) && std::ranges::count(other->covers, finding->id) > 0;
    };
    const auto defers = [&](const std::optional<Finding>& other) {
      return other && is_shown(*other) && std::ranges::count(other->defers, finding->id) > 0;
    };
    if (!finding || std::ranges::any_of(found, covers)) continue;
    findings.push_back(*finding);
    if (run.ranks.front().setup.has_hugging_face_trainer) add_trainer_arguments(findings.back());
    findings.back().waits_turn = finding->waits_turn || std::ranges::any_of(found, defers);
  }
  leave_stalls_their_gain(run, findings);
  std::ranges::stable_sort(findings, std::greater{}, &Finding::worth);
  return findings;
}

void give_verdict(const ReplayedRun& run, const std::vector<Finding>& findings,
                  Diagnosis& diagnosis) {
  Verdict verdict = verdict_from_ledgers(run);
  const auto first = std::ranges::find_if(findings, is_shown);
  const auto speaker = std::ranges::max_element(findings, {}, [](const Finding& finding) {
    return is_shown(finding) && finding.verdict ? finding.lost_share : 0;
  });
  const auto answers_verdict = [&](const Finding& finding) {
    return is_shown(finding) && std::ranges::count(verdict.answered_by, finding.id) > 0;
  };
  if (speaker != findings.end() && is_shown(*speaker) && speaker->verdict &&
      (answers_verdict(*speaker) ||
       speaker->lost_share >= std::max(verdict.lost_share, speaker == first ? 0 : kNotableShare))) {
    diagnosis.verdict = speaker->verdict.value();
    return;
  }
  diagnosis.verdict = std::move(verdict.text);
  const bool answered = verdict.lost_share == 0 ? first != findings.end()
                                                : std::ranges::any_of(findings, answers_verdict);
  if (!answered) diagnosis.next = std::move(verdict.next);
}

}  // namespace

Diagnosis diagnose(const ReplayedRun& run, const Wishes& wishes) {
  Diagnosis diagnosis{.findings = all_findings(run, wishes.all), .energy = energy_of(run)};
  give_verdict(run, diagnosis.findings, diagnosis);
  diagnosis.plan = make_plan(run, diagnosis.findings);
  if (!wishes.all) diagnosis.hidden = std::erase_if(diagnosis.findings, std::not_fn(is_shown));
  for (const changes::Question& question : wishes.questions)
    diagnosis.answers.push_back(answer(run, question));
  if (wishes.price)
    diagnosis.bill =
        make_bill(run, *wishes.price,
                  diagnosis.plan.empty() ? std::nullopt
                                         : std::optional{diagnosis.plan.back().so_far.speedup});
  return diagnosis;
}

}  // namespace stoker::diagnose
