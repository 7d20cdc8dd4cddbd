#pragma once

// The parts of an answer that come from the replay: findings, the plan, questions and costs.

#include <cstdint>
#include <string>

#include "diagnose/diagnosis.h"
#include "report/terminal/style.h"

namespace stoker::report {

/// An answer on a terminal is given in the first of these that fits it.
enum class Detail : std::uint8_t {
  kAll,
  kFirstEvidence,  ///< Later findings have no evidence.
  kFirstFinding,   ///< Later findings have one line, and so has the plan.
  kLeast,
  kLast = kLeast,
};

std::string findings_text(const replay::ReplayedRun& run, const diagnose::Diagnosis& diagnosis,
                          Style style, Detail detail);
std::string answers_text(const replay::ReplayedRun& run, const diagnose::Diagnosis& diagnosis,
                         Style style);
std::string critical_path_text(const replay::ReplayedRun& run, Style style);
std::string costs_text(const replay::ReplayedRun& run, const diagnose::Diagnosis& diagnosis,
                       Style style);

}  // namespace stoker::report
