#include "support/findings.h"

#include "report/spelling.h"

namespace stoker::testing {

std::optional<diagnose::Finding> shown(std::string_view id, const replay::ReplayedRun& run) {
  for (diagnose::Finding& finding : diagnose::diagnose(run).findings) {
    if (finding.id == id) return std::move(finding);
  }
  return std::nullopt;
}

diagnose::Answer what_if(const replay::ReplayedRun& run, std::string_view question) {
  return diagnose::answer(run, changes::parse_question(question));
}

double speedup(const replay::ReplayedRun& run, std::string_view question) {
  return what_if(run, question).predicted.value().speedup;
}

double gain(const diagnose::Finding& finding) { return finding.predicted.value().speedup; }

Catch::Approx about(double value) { return Catch::Approx{value}.epsilon(0.01); }

std::string spelled(const diagnose::Sentence& sentence) {
  return report::spell_sentence(sentence, "");
}

}  // namespace stoker::testing
