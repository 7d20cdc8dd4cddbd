#pragma once

#include <string>

#include "analysis/run.h"
#include "diagnose/diagnosis.h"
#include "report/terminal/style.h"

namespace stoker::report {

/// The answer on one screen: the verdict, where the time goes, and the findings.
std::string explanation(const replay::ReplayedRun& run, const diagnose::Diagnosis& diagnosis,
                        Style style);

}  // namespace stoker::report
