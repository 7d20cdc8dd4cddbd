#include "diagnose/diagnosis.h"

#include <algorithm>

#include "diagnose/rules.h"
#include "diagnose/verdict.h"

namespace stoker::diagnose {

Diagnosis diagnose(const analysis::AnalysedRun& run) {
  Diagnosis diagnosis;
  for (const auto rule : {data_wait, worker_restart, checkpoint, gc_pause, host_work}) {
    if (std::optional<Finding> finding = rule(run))
      diagnosis.findings.push_back(std::move(*finding));
  }
  std::ranges::stable_sort(diagnosis.findings, std::greater{}, &Finding::lost_share);

  Verdict verdict = verdict_from_ledgers(run);
  // The finding about the loop's own code says more than a verdict on all other time.
  if (verdict.about_other_code &&
      std::ranges::count(diagnosis.findings, "host-work", &Finding::id) > 0)
    verdict.lost_share = 0;
  if (!diagnosis.findings.empty() && diagnosis.findings.front().lost_share >= verdict.lost_share) {
    diagnosis.verdict = diagnosis.findings.front().verdict;
  } else {
    diagnosis.verdict = std::move(verdict.text);
    diagnosis.next = std::move(verdict.next);
  }
  return diagnosis;
}

}  // namespace stoker::diagnose
