#pragma once

#include <string>

#include "analysis/run.h"
#include "diagnose/diagnosis.h"

namespace stoker::report {

/// The object that docs/json.md describes.
std::string analysis_json(const analysis::AnalysedRun& run, const diagnose::Diagnosis& diagnosis);

}  // namespace stoker::report
