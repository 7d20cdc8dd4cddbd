#pragma once

#include <optional>

#include "changes/question.h"
#include "diagnose/finding.h"
#include "replay/batch_memory.h"

namespace stoker::diagnose {

struct Answer {
  changes::Question question;
  std::optional<replay::Prediction> predicted;
  Sentence why;  ///< What bounds the step then, or why there is no prediction.
  std::optional<replay::BatchMemory> memory;
};

Answer answer(const replay::ReplayedRun& run, const changes::Question& question);

}  // namespace stoker::diagnose
