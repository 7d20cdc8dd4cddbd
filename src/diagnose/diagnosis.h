#pragma once

#include <optional>
#include <vector>

#include "diagnose/bill.h"
#include "diagnose/plan.h"
#include "diagnose/what_if.h"

namespace stoker::diagnose {

struct Wishes {
  bool all = false;  ///< Also the findings that are worth little, or that every job has.
  std::vector<changes::Question> questions;
  std::optional<Price> price;
};

struct Diagnosis {
  Sentence verdict;               ///< The run in one sentence.
  std::optional<Sentence> next;   ///< What to do about the verdict, where no finding says so.
  std::vector<Finding> findings;  ///< Best first.
  std::size_t hidden = 0;
  std::vector<PlanStep> plan;
  std::vector<Answer> answers;
  std::optional<Bill> bill;
  std::optional<Energy> energy;
};

Diagnosis diagnose(const replay::ReplayedRun& run, const Wishes& wishes = {});

}  // namespace stoker::diagnose
