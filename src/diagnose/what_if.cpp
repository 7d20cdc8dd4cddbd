#include "diagnose/what_if.h"

#include <algorithm>
#include <cmath>

#include "diagnose/wording.h"

namespace stoker::diagnose {
namespace {

using changes::Knob;
using replay::Activity;

// Under this, a gain wants explaining more than what comes after it does.
constexpr double kLittleGain = 1.15;

// From this share of the critical path on, loading is what a user has to hear of.
constexpr double kLoaderLimits = 0.3;

bool turns(const changes::Question& question, std::initializer_list<Knob> knobs) {
  return std::ranges::any_of(question.changes, [&](const changes::Change& change) {
    return std::ranges::count(knobs, change.knob) > 0;
  });
}

Sentence why_so(const replay::ReplayedRun& run, const changes::Question& question,
                const replay::Prediction& predicted) {
  const auto [activity, fraction] = predicted.left;
  const std::string what{kActivityWords[activity]};
  if (turns(question, {Knob::kWorkers, Knob::kWorkersTimes}) && activity == Activity::kData &&
      predicted.lacks_cores)
    return {"The workers lack free cores, so {} of a step would still go to {}.",
            {Share{fraction}, what}};
  if (predicted.lacks_cores && turns(question, {Knob::kWorkers, Knob::kWorkersTimes, Knob::kGpus}))
    return {"No core is free for the workers, so they would take the loop's."};
  if (std::ranges::any_of(question.changes, &changes::Change::is_of_batch) &&
      predicted.loading_share >= kLoaderLimits) {
    return {
        "The loader is the bottleneck: {} of a step would go to loading data, and each sample "
        "takes as long to load in a "
        "batch of any size. Mend that first.",
        {Share{predicted.loading_share}}};
  }
  if (predicted.speedup >= kLittleGain || predicted.speedup <= 1 / kLittleGain)
    return {"Then {} of a step would go to {}.", {Share{fraction}, what}};
  if (turns(question, {Knob::kRank}) && run.baseline.value().pacing_rank &&
      predicted.speedup < 1.01)
    return {"The ranks wait for each other, and rank {} sets the pace.",
            {std::to_string(run.baseline.value().pacing_rank.value_or(0))}};
  return {"Little changes, as {} of a step would still go to {}.", {Share{fraction}, what}};
}

}  // namespace

Answer answer(const replay::ReplayedRun& run, const changes::Question& question) {
  Answer result{question,
                replay::predict(run, question.changes),
                {},
                replay::batch_memory(run, question.changes)};
  result.why = result.predicted
                   ? why_so(run, question, *result.predicted)
                   : Sentence{"There is no prediction: {}.",
                              {replay::obstacle_to(run, question.changes).value_or("")}};
  return result;
}

}  // namespace stoker::diagnose
